import numpy as np
import pytest

from tests.devices import needs_cuda
from tests.tracing.simulated import simulate
from tracing.evaluation import Holdout
from tracing.tracer import Tracer

pytestmark = needs_cuda


def readings(tracer, course):
    trace = tracer.trace(course)
    sent = trace.timeline.submissions
    asked = sent - 1, trace.timeline.problem[sent]
    vectors = tracer.problem_vectors(course.problems, trace.survey)
    return np.r_[trace.ability, trace.p_solve(*asked), trace.p_accept(*asked), vectors.ravel()]


@pytest.mark.parametrize("rated", [True, False])
def test_a_gpu_gives_the_figures_that_a_cpu_gives(starter, rated):
    course = simulate(attempts=600, rated=rated)[0]
    on_gpu = readings(Tracer.starter().to("cuda"), course)
    np.testing.assert_allclose(on_gpu, readings(starter, course), atol=1e-4)


def test_a_tracer_trained_on_a_gpu_is_as_good_and_serves_on_a_cpu(starter):
    holdout = Holdout(simulate(students=60, attempts=100)[0])
    trained = Tracer.starter().to("cuda").adapted(holdout.earlier)
    assert trained.networks[0].identities.is_cuda
    stored = Tracer.from_bytes(trained.to_bytes())
    np.testing.assert_allclose(
        readings(stored, holdout.earlier), readings(trained, holdout.earlier), atol=1e-4
    )
    on_cpu = holdout.evaluate(starter.adapted(holdout.earlier)).log_loss
    assert holdout.evaluate(stored).log_loss == pytest.approx(on_cpu, abs=0.01)
