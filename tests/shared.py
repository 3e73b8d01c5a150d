"""Real files from judges and course systems, which are not part of the project."""

import os
from pathlib import Path

import pytest

FORMATS = Path(os.environ.get("TEST_FORMATS", ""))
needs_formats = pytest.mark.skipif(
    "TEST_FORMATS" not in os.environ, reason="TEST_FORMATS does not name the folder of real files"
)
