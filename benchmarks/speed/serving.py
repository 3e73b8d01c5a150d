"""Times pages and the API over HTTP, from a client on the same machine."""

import random
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.speed.site import Site
from benchmarks.tables import row

_REPEATS = 30
_PAGES = (
    "", "mastery/", "mastery/?sort=similar", "mastery/?table",
    "mastery/?view=change&date=2017-01-01",
    "students/{student}/", "students/{student}/attempts/", "students/{student}/practice/",
    "problems/", "problems/{problem}/", "problems/map/", "skills/", "skills/{skill}/", "people/",
    "sets/{set}/", "data/", "accuracy/", "models/", "settings/",
    "/admin/submissions/submission/", "/admin/submissions/submission/{student}/change/",
    "/admin/submissions/offer/", "/admin/problems/problem/", "/admin/students/student/",
    "/admin/mastery/mastery/",
)  # fmt: skip
_ROUTES = (
    "/healthz",
    "students/{key}/recommendations/",
    "mastery/?student={key}",
    "mastery/",
    "submissions/",
)
_THINKING_SECONDS, _LOAD_SECONDS = 10, 30


def _milliseconds(client: httpx.Client, url: str) -> float:
    began = time.perf_counter()
    client.get(url)
    return 1000 * (time.perf_counter() - began)


def pages(site: Site) -> None:
    """Each request is for another student, problem or skill."""
    dice = random.Random(0)
    problems = site.api.get("problems/?sort=most attempted&limit=300").json()["results"]
    skills = site.api.get("skills/").json()["results"]
    began = time.perf_counter()
    draft = site.api.post("sets/", json={"title": "Set"}).json()["id"]
    row("build a set for the whole class", f"{time.perf_counter() - began:.2f} s")
    for client, label, paths in ((site.pages, "page", _PAGES), (site.api, "API", _ROUTES)):
        for path in paths:
            times = []
            for _, student, key in dice.sample(site.students, _REPEATS):
                rows = {"problem": dice.choice(problems)["id"], "skill": dice.choice(skills)["id"]}
                url = path.format(student=student, key=key, set=draft, **rows)
                times.append(_milliseconds(client, site.url * (url[:1] == "/") + url))
            median, slow = np.percentile(times, [50, 95])
            row(f"{label} `{path or 'overview'}`", f"{median:.1f} ms, p95 {slow:.1f}")


def heatmap(site: Site) -> None:
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_context()
        context.add_cookies([{"name": "sessionid", "value": site.session, "url": site.url}])
        page = context.new_page()
        for cache in ("empty", "warm"):
            page.goto(f"{site.url}/courses/c/mastery/")
            page.wait_for_selector(".heatmap-label")
            row(
                f"heatmap drawn in Chromium, {cache} cache",
                f"{page.evaluate('performance.now()') / 1000:.2f} s",
            )


def pushes(site: Site) -> None:
    times = []
    for number, (_, _, key) in enumerate(site.students[:10]):
        plan = f"students/{key}/recommendations/"
        problem = site.api.get(plan).json()["ladder"][0]["problem"]
        sent = {"id": number, "student": key, "problem": problem, "verdict": "OK"}
        began = time.perf_counter()
        site.api.post("submissions/", json=[sent | {"submitted_at": "2026-01-01T10:00:00Z"}])
        while site.api.get(plan).json()["stale"]:
            pass
        times.append(time.perf_counter() - began)
    row(
        "a pushed submission reaches mastery and the ladder",
        f"{np.median(times):.2f} s, worst {max(times):.2f}",
    )


def refresh(site: Site) -> None:
    """Choosing a model has the worker trace everyone again. Ladders are worked out on request."""
    began = time.perf_counter()
    site.api.post("models/use/", json={"model": "tracing", "number": 0})
    while site.api.get("").json()["stale"]:
        time.sleep(0.1)
    row("refresh every student, in the running worker", f"{time.perf_counter() - began:.1f} s")
    site.wait_for_jobs()


def practice_during_training(site: Site) -> None:
    """Each student loads the page about every ten seconds. An error ends the benchmark."""
    job = site.api.post("jobs/", json={"kind": "train-tracing"}).json()["id"]
    clients = [site.client("/courses/c/", Cookie=f"sessionid={s[0]}") for s in site.students]
    ends = time.monotonic() + _LOAD_SECONDS

    def practise(number: int) -> list[float]:
        dice, times = random.Random(number), []
        while (pause := dice.expovariate(1 / _THINKING_SECONDS)) < ends - time.monotonic():
            time.sleep(pause)
            times.append(_milliseconds(clients[number], "practice/"))
        return times

    with ThreadPoolExecutor(len(clients)) as pool:
        times = np.concatenate(list(pool.map(practise, range(len(clients)))))
    state = site.api.get(f"jobs/{job}/").json()["state"]
    result = f"p95 {np.percentile(times, 95):.0f} ms over {len(times)} loads; training {state}"
    row(f"{len(clients)} students practising during a retraining", result)
    site.api.post(f"jobs/{job}/cancel/")


def web_memory(site: Site) -> None:
    status = Path(f"/proc/{site.server.pid}/status").read_text()
    now, files, peak = (
        int(re.findall(rf"{name}:\s+(\d+)", status)[0]) / 1024
        for name in ("VmRSS", "RssFile", "VmHWM")
    )
    row("web process", f"{now:.0f} MB, of which {files:.0f} is shared code; peak {peak:.0f}")
