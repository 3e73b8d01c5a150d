from celery import shared_task

from upsolve.jobs import schedule, services


@shared_task(name="upsolve.run_job")
def run_job(job_id: int) -> None:
    services.job_run(job_id)


@shared_task(name="upsolve.sweep")
def sweep() -> None:
    schedule.sweep()


@shared_task(name="upsolve.housekeep")
def housekeep() -> None:
    schedule.housekeep()
