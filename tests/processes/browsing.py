import shutil
from contextlib import contextmanager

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
