import ctypes
import platform
from argparse import ArgumentParser
from typing import Any

import waitress
from django.conf import settings
from django.urls import resolve, reverse

from upsolve.accounts.services import first_run_secret
from upsolve.common.commands import UpsolveCommand
from upsolve.common.errors import UserError
from upsolve.jobs.runner import start_workers

_M_ARENA_MAX = -8


class Command(UpsolveCommand):
    help = "Runs the web server and, unless Celery is configured, the job runner."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on")

    def run(self, **options: Any) -> None:
        if platform.libc_ver()[0] == "glibc":
            # Otherwise each thread keeps as much memory as its largest page ever needed.
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        # Not lazy: a failure to load it would be taken below for a port in use.
        from upsolve.config.wsgi import application

        host, port = options["host"], options["port"]
        scheme = "https" if settings.UPSOLVE_HTTPS else "http"
        try:
            server: Any = waitress.create_server(
                application,
                host=host,
                port=port,
                threads=8,
                url_scheme=scheme,
                connection_limit=1000,
                asyncore_use_poll=True,
            )
        except (OSError, ValueError, OverflowError) as error:
            raise UserError(
                f"Cannot listen on {host}:{port}: {error}. Try another --port."
            ) from None
        if not settings.CELERY_BROKER_URL:
            start_workers()
        resolve("/")  # loads every view now, so that the first visitor does not wait
        port = getattr(server, "effective_port", port)
        address = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
        self.stdout.write(f"Upsolve is at {address}/ (Ctrl-C stops it)")
        if secret := first_run_secret():
            site = f"{scheme}://{settings.ALLOWED_HOSTS[-1]}" if settings.UPSOLVE_HTTPS else address
            link = site + reverse("first-run", args=[secret])
            self.stdout.write(f"To make your own account and first course, open {link}")
        self.stdout.flush()
        server.run()
