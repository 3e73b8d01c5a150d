"""A PostgreSQL and a Redis of the tests' own, which they may stop and start."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.processes.conftest import eventually

_POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
needs_servers = pytest.mark.skipif(
    not (_POSTGRES and shutil.which("redis-server")),
    reason="Debian's postgresql and redis-server are not installed",
)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self):
        self.port = free_port()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class Redis(Server):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}"

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self):
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()


class Postgres(Server):
    def __init__(self):
        super().__init__()
        self.url = f"postgresql://upsolve@127.0.0.1:{self.port}/postgres"
        self.folder = tempfile.mkdtemp()
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--auth=trust", "--encoding=UTF8", "--no-sync", "--username=upsolve")

    def _run(self, program, *arguments):
        command = [_POSTGRES / program, "-D", self.folder, *arguments]
        subprocess.run(command, user=self.user, cwd="/", check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1 -c fsync=off"
        self._run("pg_ctl", "start", "--log", f"{self.folder}/log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode", "immediate")

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)
