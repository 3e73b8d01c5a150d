import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.processes.browsing import chromium, visitor


def test_from_the_demo_to_a_retrained_model_and_a_students_ladder(installation):
    demo = installation.run("demo")
    assert "is not available" in demo.stderr  # the encoders; it carries on without them
    instructor, student = re.findall(r"(\S+@\S+) +password (\S+)", demo.stdout)
    url = installation.serve()
    with chromium() as browser:
        with visitor(browser, url, *instructor) as page:
            expect(page.get_by_text("Simulated data")).to_be_visible()
            page.get_by_role("link", name="Mastery", exact=True).click()
            expect(page.locator(".ytick")).to_have_count(60)
            page.locator(".ytick text", has_text="Heron").click()
            expect(page.get_by_role("heading", level=1)).to_have_text("Heron")
            expect(page.locator("[data-chart=history] .point").first).to_be_visible()

            page.get_by_role("link", name="Problems", exact=True).click()
            expect(page.get_by_role("cell", name="estimate and results").first).to_be_visible()

            page.get_by_role("link", name="Models").click()
            page.get_by_role("button", name="Retrain tracing").click()
            expect(page.get_by_role("progressbar", name="Retrain tracing")).to_be_visible()
            expect(page.locator("#jobs").get_by_text("Log loss on the latest")).to_be_visible()

        with visitor(browser, url, *student) as page:
            rungs = page.locator("#ladder > li")
            chances = [int(re.search(r"(\d+)% chance", t)[1]) for t in rungs.all_inner_texts()]
            assert len(chances) >= 3
            assert chances == sorted(chances, reverse=True)
            first = rungs.first.get_by_role("link").inner_text()
            page.get_by_role("button", name=f"Skip {first}").click()
            expect(page.get_by_role("button", name="Bring back 1")).to_be_visible()
            expect(page.get_by_role("link", name=first)).to_have_count(0)

    plan = installation.script().get("students/s01/recommendations/").json()
    assert plan["ladder"][0]["rank"] == 1


def test_a_failing_command_says_why_in_one_line(installation):
    done = installation.run("import", "missing.csv", "--course", "c", check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "missing.csv cannot be read" in done.stderr


def test_a_web_process_does_not_import_torch(installation):
    code = (
        "import sys, upsolve.config.wsgi, django.urls; django.urls.resolve('/');"
        "print('torch' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", code], env=installation.environment)
    assert output.strip() == b"False"
