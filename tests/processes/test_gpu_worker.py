"""A Celery worker with a GPU, beside processes that have none."""

from tests.devices import needs_cuda
from tests.processes.conftest import job_ended, job_started
from tests.processes.servers import Redis


@needs_cuda
def test_the_gpu_worker_trains_and_the_others_serve_its_model(installation):
    redis = installation.stack.enter_context(Redis())
    installation.environment["CELERY_BROKER_URL"] = redis.url
    installation.start("gpu")
    installation.environment["CUDA_VISIBLE_DEVICES"] = ""
    installation.serve("web")
    installation.run("demo")
    installation.start("short")
    api = installation.script()

    trained = job_ended(api, job_started(api, "train-tracing"))
    assert "Version 1 is in service. Trained on the GPU." in trained["message"]
    # CUDA cannot start in a child of a process that has touched it, and each job is a new child.
    assert job_ended(api, job_started(api, "review"))["state"] == "done"
    assert job_ended(api, job_started(api, "refresh"))["state"] == "done"
    assert api.get("students/s01/recommendations/").json()["ladder"]
    assert [(v["in_service"], v["fault"]) for v in api.get("models/").json()["results"]] == [
        (True, "")
    ]
