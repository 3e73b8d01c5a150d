import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.processes.conftest import job_ended, job_started, new_installation


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        site = new_installation(tmp_path_factory.mktemp("load"), stack)
        site.environment["UPSOLVE_API_WAIT_SECONDS"] = "0"
        site.passwords = site.run("demo").stdout
        site.serve()
        yield site


def test_two_imports_and_a_retraining_at_once_give_no_errors(site, tmp_path):
    api = site.script()
    before, training = (
        api.get("submissions/?limit=1").json()["count"],
        job_started(api, "train-tracing"),
    )
    form = {
        "username": "instructor@demo.invalid",
        "password": site.passwords.split("password ")[1].split()[0],
    }
    api.get(f"{site.url}/sign-in/")
    api.post(f"{site.url}/sign-in/", data=form | {"csrfmiddlewaretoken": api.cookies["csrftoken"]})

    def load(course):
        rows = (
            f"n{n % 50},q{n % 101},{1_700_000_000 + n},{'OK' if n % 3 else 'WA'}\n"
            for n in range(60_000)
        )
        (file := tmp_path / f"{course}.csv").write_text(
            "student,problem,submitted_at,verdict\n" + "".join(rows)
        )
        return site.run("import", file, "--course", course).stdout

    with ThreadPoolExecutor() as pool:
        imports = [pool.submit(load, course) for course in ("demo", "other")]
        while not all(done.done() for done in imports):
            for path in ("", "mastery/", "problems/", "students/1/practice/"):
                assert api.get(f"{site.url}/courses/demo/{path}").status_code == 200
            api.post("notes/", json={"student": "s01", "text": "A write"}).raise_for_status()
            assert api.get("submissions/?limit=1").json()["count"] in (before, before + 60_000)
    assert all("60,000 added" in done.result() for done in imports)
    assert job_ended(api, training)["state"] == "done"
    assert job_ended(api, job_started(api, "refresh"))["state"] == "done"
    assert api.get("jobs/?state=failed").json()["results"] == []


def test_schemathesis_finds_no_server_error(site, tmp_path):
    site.run(
        "import",
        write(tmp_path / "work.csv", "student,problem,verdict\na,p,OK\nb,p,WA\n"),
        "--course",
        "fuzz",
    )
    token = site.run("token", "fuzz@example.org", "--course", "fuzz").stdout.strip()
    write(tmp_path / "schemathesis.toml", '[parameters]\n"path.slug" = "fuzz"\n"path.key" = "a"\n')
    command = [
        "schemathesis",
        "run",
        f"{site.url}/api/v1/schema/",
        "-H",
        f"Authorization: Bearer {token}",
    ]
    command += ["--checks=not_a_server_error", "--phases=fuzzing", "--max-examples=8", "--seed=1"]
    # These would lock it out, or make the server call an address that it made up.
    command += [
        "--exclude-operation-id-regex=tokens_destroy|staff_destroy|sources_create|courses_partial_update"
    ]
    done = subprocess.run(
        command, env=site.environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-6000:]


def write(path, text):
    path.write_text(text)
    return path
