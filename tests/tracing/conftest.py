import pytest

from tracing.tracer import Tracer


@pytest.fixture(scope="package")
def starter():
    return Tracer.starter()
