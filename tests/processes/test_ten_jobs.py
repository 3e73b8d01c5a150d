"""An instructor's term, in a real browser. The jobs run in order, on one installation."""

import csv
import io
import json
import re
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.judge import Judge, codeforces_submission
from tests.processes.browsing import check_accessibility, chromium, visitor
from tests.processes.conftest import new_installation
from upsolve.demo.simulation import simulate

PASSWORD = "a long enough phrase"
MARKUP = "<img src=x onerror=alert(1)>"
TERM = simulate(ends=datetime.now(UTC) - timedelta(days=3))
ROSTER = [row | {"email": f"{row['student']}@example.org"} for row in TERM.students]
ROSTER[1]["name"] = MARKUP


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return {"name": "table.csv", "mimeType": "text/csv", "buffer": text.getvalue().encode()}


class Person:
    def __init__(self, page):
        self.page = page
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else 1 / 0)

    def link(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()

    def tab(self, name):
        self.page.get_by_role("navigation", name="Course").get_by_role("link", name=name).click()
        self.settle()

    def settle(self):
        """Waits for the figures to catch up with the last change."""
        self.page.wait_for_load_state()
        self.page.keyboard.press("Shift")  # a page that is in use does not reload by itself
        if self.page.locator("#freshness, [data-reload]").count():
            expect(self.page.locator("#freshness")).to_have_count(0)
            self.page.goto(self.page.url)

    def press(self, name, **fields):
        self.page.wait_for_load_state()
        for label, value in fields.items():
            self.page.get_by_label(label).and_(self.page.locator(":visible")).first.fill(value)
        self.page.get_by_role("button", name=name, exact=isinstance(name, str)).first.click()

    def sees(self, text):
        expect(self.page.get_by_text(text).first).to_be_visible()

    def upload(self, *files):
        self.page.locator("input[type=file]").set_input_files(files)
        self.press("Preview")
        expect(self.page.get_by_role("button", name="Import")).to_be_visible()

    def confirm_import(self):
        self.press("Import")
        self.sees("Imported:")

    def column(self, rows, number=0):
        cells = self.page.locator(f"{rows} tbody tr > :nth-child({number + 1})")
        expect(cells.first).to_be_visible()
        return cells.all_inner_texts()

    def download(self, control):
        with self.page.expect_download() as started:
            control.click()
        return started.value.path().read_text("utf-8-sig")


class Site:
    pass


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with ExitStack() as stack:
        site = Site()
        site.judge = stack.enter_context(Judge())
        installation = new_installation(tmp_path_factory.mktemp("term"), stack)
        installation.environment["UPSOLVE_CODEFORCES_URL"] = site.judge.url
        url, browser = installation.serve(), stack.enter_context(chromium())
        site.first_run = re.search(r"http\S+", installation.server.stdout.readline())[0]
        site.teacher = Person(stack.enter_context(visitor(browser, url)))
        phone = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark"}
        site.student = Person(stack.enter_context(visitor(browser, url, **phone)))
        yield site


@pytest.fixture
def teacher(site):
    yield site.teacher
    site.teacher.settle()
    check_accessibility(site.teacher.page)


def test_week_one_with_no_data(site, teacher):
    teacher.page.goto(site.first_run)
    teacher.press("Make my account", Email="teacher@example.org", Password=PASSWORD)
    teacher.press("Create the course", Title="Algorithms")
    teacher.link("Add people")
    teacher.upload(table(ROSTER))
    teacher.confirm_import()
    teacher.tab("Skills")
    teacher.press("Add skills", **{"one on each line": "loops\nrecursion"})
    teacher.tab("Data")
    problems = "\n".join(map(json.dumps, TERM.problems)).encode()
    teacher.upload({"name": "bank.jsonl", "mimeType": "text/plain", "buffer": problems})
    teacher.confirm_import()
    teacher.tab("Sets")
    teacher.press("Build a draft", Title="Placement", **{"Problems to choose": "3"})
    teacher.press("Publish", Deadline="2199-01-01T12:00")
    teacher.tab("People")
    teacher.press("Invite 60 without an account")
    site.student.page.goto(
        teacher.page.get_by_role("row", name="s01@").locator("code").inner_text()
    )
    site.student.press("Make my account and join", Password=PASSWORD)
    site.student.sees("Placement")
    teacher.tab("Mastery")
    teacher.link("Show as table")
    assert set(teacher.column("table", 1)) == {""}  # newcomers are blank, not weak


def test_add_drop_and_handles(site, teacher):
    site.judge.histories["albatross"] = [codeforces_submission(1, "albatross", "4A")]
    site.student.press("Link", Handle="albatros")
    teacher.tab("Data")
    teacher.page.get_by_text("Add a judge").click()
    teacher.page.get_by_label("Judge", exact=True).select_option("codeforces")
    teacher.press("Add and sync")
    teacher.sees("does not know this handle")
    site.student.press("Link", Handle="albatross")

    teacher.tab("People")
    teacher.upload(
        table([*ROSTER[:-1], ROSTER[0] | {"student": "s61", "name": "Robin", "email": ""}])
    )
    expect(teacher.page.locator("dl")).to_contain_text(
        re.compile("Robin.*Not on this rosterWren", re.S)
    )
    teacher.page.get_by_label("Drop the students").check()
    teacher.confirm_import()
    teacher.tab("People")
    teacher.page.get_by_label("Only").select_option("no handle")
    teacher.press("Apply")
    teacher.sees("1–50 of 59")


def test_map_my_syllabus(teacher):
    teacher.tab("Skills")
    teacher.link("implementation")
    teacher.press("Rename or merge", **{"New name": "loops"})
    teacher.tab("Problems")
    teacher.page.locator("select[name=skill]").select_option("dynamic programming")
    teacher.press("Apply")
    teacher.press(re.compile("Change all"), **{"Skill's name": "recursion"})
    teacher.sees(re.compile(r"Changed \d\d problems"))
    teacher.tab("Skills")
    for skill in ("loops", "math", "sorting", "greedy", "strings"):
        teacher.page.get_by_label(f"{skill} is taught").check()
    teacher.press("Save what is taught")
    assert "implementation" not in teacher.column("[data-csv=skills]")


def test_weekly_set(site, teacher):
    teacher.tab("Sets")
    teacher.press("Build a draft", Title="Week 2")
    before = teacher.column("#problems")
    skills = set(", ".join(teacher.column("#problems", 1)).split(", "))
    assert len(before) == 6 and skills <= {"loops", "math", "sorting", "greedy", "strings"}
    teacher.press(f"Swap {before[2]}")
    expect(teacher.page.get_by_role("link", name=before[2])).to_have_count(0)
    expected = list(map(int, teacher.column("#problems", 3)))
    assert len(expected) == 6 and expected == sorted(expected, reverse=True)
    teacher.press("Publish", Deadline="2199-01-01T12:00")
    teacher.sees("0 took part")
    site.student.page.reload()
    site.student.sees("Week 2")
    site.student.press("Hide skills and difficulty")
    expect(site.student.page.get_by_text("% chance")).to_have_count(0)
    site.student.settle()
    check_accessibility(site.student.page)


def test_monday_review(teacher):
    teacher.tab("Data")
    teacher.upload(table(TERM.submissions), table(TERM.rounds))
    teacher.confirm_import()
    teacher.tab("Overview")
    expect(teacher.page.locator("#weakest a")).to_have_count(3)
    check_accessibility(teacher.page)
    teacher.link("3 never started")
    assert "Robin" in teacher.column("#attention")
    teacher.tab("Mastery")
    expect(teacher.page.locator(".ytick", has_text=MARKUP[:20])).to_have_count(1)
    teacher.press("Projector")
    expect(teacher.page.locator(".ytick", has_text="Student ")).to_have_count(60)
    teacher.page.locator(".nsewdrag").click(position={"x": 10, "y": 10}, force=True)
    teacher.sees(re.compile(r"Student \w{4}: attempts"))
    teacher.press("Projector: on")
    teacher.press("Exclude")
    teacher.sees("Count again")


def test_at_risk_student(teacher):
    teacher.tab("Overview")
    listed = teacher.download(teacher.page.locator("#attention .csv"))
    assert '"never started No submissions so far."' in listed
    teacher.page.get_by_role("row", name="inactive").get_by_role("link").first.click()
    teacher.sees("Ask how they are getting on.")
    teacher.press("Add note", Note=f"Wrote to them {MARKUP}")
    teacher.sees(f"Wrote to them {MARKUP}")
    teacher.link("View as this student")
    teacher.sees("What to solve next")
    expect(teacher.page.get_by_text("Wrote to them")).to_have_count(0)
    teacher.page.go_back()


def test_new_problem(teacher):
    known = TERM.problems[40]
    teacher.tab("Problems")
    teacher.link("New problem")
    statement = known["statement"] + f" Here $n^2$ fits. {MARKUP}"
    teacher.press("Save and estimate", Title="Secret", Statement=statement)
    expect(teacher.page.locator("#estimate")).to_contain_text("80% range")
    teacher.sees("Likely skills")
    teacher.sees(known["title"])
    expect(teacher.page.locator(".statement msup").last).to_be_visible()
    teacher.link("Edit")
    teacher.press("Save and estimate", **{"Your own rating": "1700"})
    teacher.settle()
    expect(teacher.page.locator("#difficulty")).to_contain_text(re.compile("1700.*override", re.S))


def test_before_the_exam(site, teacher):
    teacher.tab("People")
    teacher.upload(table([row | {"section": "Team Red"} for row in ROSTER[:3]]))
    teacher.confirm_import()
    teacher.tab("Sets")
    teacher.page.get_by_label("Kind").select_option("exam")
    teacher.press("Build a draft", Title="Final", **{"Problems to choose": "0"})
    for title in ("Secret", TERM.problems[0]["title"]):
        teacher.press("Add", **{"id or title": title})
    expect(teacher.page.locator("[data-chart=spread] .point")).to_have_count(3)
    teacher.sees("Skill gaps")
    assert teacher.column("#teams") == ["Team Red"]
    site.secret = teacher.page.get_by_role("link", name="Secret").get_attribute("href")
    assert site.student.page.request.get(site.secret).status == 404
    site.student.page.reload()
    assert not re.search("Secret|Final", site.student.page.content())


def test_after_it(site, teacher):
    day = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d}"
    teacher.press("Publish", Opens=f"{day}T09:00", Deadline=f"{day}T12:00")
    teacher.press("Show its hidden problems")
    teacher.link("Secret")
    key = teacher.page.locator(".lead").inner_text().split()[0]
    sent = {"problem": key, "submitted_at": f"{day}T10:00:00Z"}
    results = table([
        sent | {"student": student, "verdict": verdict, "team": team}
        for student, verdict, team in (("s01", "WA", 0), ("s03", "OK", 0), ("s04", "OK", 1))
    ])  # fmt: skip
    for totals in ("3 added", "0 added, 0 updated, 3 skipped"):
        teacher.tab("Data")
        teacher.upload(results)
        teacher.confirm_import()
        teacher.sees(totals)
    teacher.tab("Sets")
    teacher.link("Final")
    cells = teacher.page.locator("#problems").get_by_role("row", name="Secret").locator("td")
    expect(cells.last).to_have_text("2")
    assert cells.all_inner_texts()[-2] == "1"
    assert teacher.download(teacher.page.locator("button.csv").last).count("Secret") == 58
    site.student.page.reload()
    site.student.sees("To upsolve from Final")
    teacher.tab("Accuracy")
    expect(teacher.page.get_by_role("heading", level=1)).to_have_text("Can I trust this?")


def test_a_student_leaves_and_the_term_ends(site, teacher):
    teacher.tab("People")
    teacher.link("Manage Albatross")
    record = teacher.download(teacher.page.get_by_role("link", name="Download everything"))
    assert json.loads(record)["handles"] == [{"judge": "codeforces", "name": "albatross"}]
    teacher.press("Erase", **{"to confirm": "s01"})
    teacher.upload(table(ROSTER[:1]))
    teacher.sees("An erased student's")
    site.student.page.reload()
    site.student.sees("Forgotten your password?")
    teacher.tab("Settings")
    teacher.press("Archive the course")
    teacher.press("Copy the course", **{"Name of the copy": "Algorithms again"})
    teacher.sees("Set up the course")
    teacher.tab("Problems")
    teacher.sees("1–50 of 122")
