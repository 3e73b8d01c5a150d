"""Runs jobs without a broker: child processes poll the job table, and end with their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from typing import NoReturn

from django.db import DatabaseError, InterfaceError, close_old_connections
from django.utils.module_loading import import_string

from upsolve.jobs.models import Job
from upsolve.jobs.schedule import housekeep, sweep
from upsolve.jobs.services import FUNCTIONS, job_run_next

logger = logging.getLogger(__name__)
_POLL_SECONDS = 0.1


def start_workers() -> None:
    for queue in Job.Queue.values:
        threading.Thread(target=_keep_alive, args=[queue], daemon=True).start()


def _keep_alive(queue: str) -> NoReturn:
    while True:
        command = [sys.executable, "-P", "-m", "upsolve", "work", queue, "--while-stdin-open"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as child:
            child.wait()
        time.sleep(2)
        logger.warning("The %s worker stopped, and is being restarted.", queue)


def end_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however it dies."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def work(queue: str) -> NoReturn:
    if queue == Job.Queue.GPU and hasattr(os, "nice"):
        os.nice(10)  # pages come before training
    chores = {sweep: 0.5, housekeep: 3600} if queue == Job.Queue.SHORT else {}
    due = dict.fromkeys(chores, 0.0)
    if chores:
        _warm_up()
    while True:
        try:
            for chore in (chore for chore in chores if time.monotonic() >= due[chore]):
                chore()
                due[chore] = time.monotonic() + chores[chore]
            if job_run_next(queue):
                continue
        except (DatabaseError, InterfaceError) as error:
            logger.warning("The database is not answering: %s", type(error).__name__)
            time.sleep(2)
        close_old_connections()
        time.sleep(_POLL_SECONDS)


def _warm_up() -> None:
    """So that the first estimate takes no longer than the rest."""
    import_string("upsolve.estimates.estimators.load_estimator")(None, download=False)
    import_string("upsolve.estimates.estimating.estimate_and_store")
    import_string(FUNCTIONS[Job.Kind.REFRESH])
