import shutil
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def visitor(browser, url, email=None, password=None, **options):
    """A page that must meet no script error and send nothing outside the installation."""
    faults = []

    def check_request(route):
        if route.request.url.startswith(url):
            return route.continue_()
        faults.append(route.request.url)
        return route.abort()

    context = browser.new_context(base_url=url, **options)
    context.route("**/*", check_request)
    page = context.new_page()
    page.on("pageerror", faults.append)
    page.on("response", lambda reply: reply.status >= 500 and faults.append(reply.url))
    if email:
        page.goto("/")
        page.get_by_label("Email").fill(email)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
    yield page
    context.close()
    assert not faults


def check_accessibility(page):
    found = Axe().run(page).response["violations"]
    serious = [v for v in found if v["impact"] in ("serious", "critical")]
    assert not [(v["id"], v["nodes"][0]["html"][:200]) for v in serious], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
