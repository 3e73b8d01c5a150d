"""A file that is cut short or reordered gives a right result or a clear error."""

import json

import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.app.feeds import CLICS_LINES, atcoder_submission
from tests.app.test_uploads import package
from tests.judge import START, codeforces_submission, ok
from upsolve.common.errors import UserError
from upsolve.imports.files import File
from upsolve.imports.reading import Reading
from upsolve.imports.records import records_of, with_verdicts_from_scores
from upsolve.imports.tables import Kind
from upsolve.submissions.verdicts import Outcome


def lines(header):
    return lambda rows: "".join(f"{row}\n" for row in [*header, *rows]).encode()


# Each format's records, and how a file is made of them.
FORMATS = {
    "table": (
        [
            f"s{n},p{n},{'OK' if n % 2 else 'WRONG_ANSWER'},2026-03-1{n}T10:30:15+01:00"
            for n in range(5)
        ],
        lines(["student,problem,verdict,submitted_at"]),
    ),
    "json lines": (
        [json.dumps({"student": f"s{n}", "problem": "p", "verdict": "OK"}) for n in range(5)],
        lines([]),
    ),
    "codeforces": (
        [codeforces_submission(n, "ann", f"{n}A") for n in range(1, 5)],
        lambda rows: json.dumps(ok(rows)).encode(),
    ),
    "atcoder": (
        [atcoder_submission(n, START + n) for n in range(4)],
        lambda rows: json.dumps(rows).encode(),
    ),
    "clics": (CLICS_LINES, lines([])),
    "progsnap2": (
        [f"Submit,{n},{n},s{n % 2},p{n},{n % 2},2026-03-14T10:00:00" for n in range(5)],
        lines(["EventType,EventID,Order,SubjectID,ProblemID,Score,ServerTimestamp"]),
    ),
    "moodle": (
        [
            f"L{n},F,s{n}@example.org,Finished,1{n} March 2026  1:03 PM,{n % 2}.00,0.50"
            for n in range(4)
        ],
        lines(["Surname,First name,Email address,State,Completed,Q. 1 /1.00,Q. 2 /1.00"]),
    ),
    "canvas": (
        [f'"Last, F{n}",{n},a{n},s{n}@example.org,Lab' for n in range(4)],
        lines(["Student,ID,SIS User ID,SIS Login ID,Section"]),
    ),
    "package": (
        ["a.cpp", "b.py"],
        lambda names: package(**{f"submissions/accepted/{n}": n for n in names}),
    ),
}
_FACTS = ("student", "problem", "submitted_at", "outcome", "solution")


def facts(data):
    found = set()
    for table in Reading().tables(File("file", data)):
        if not len(table.rows):
            continue
        if table.kind is Kind.SUBMISSIONS and not table.has("verdict"):
            with_verdicts_from_scores(table, {})
        rows = records_of(table, "UTC")
        if "outcome" in rows.columns:
            rows = rows.filter(pl.col("outcome") < Outcome.PENDING)
        found |= {
            (table.kind, *row) for row in rows.select(c for c in _FACTS if c in rows.columns).rows()
        }
    return found


@pytest.mark.parametrize("name", FORMATS)
@given(st.data())
def test_the_order_of_records_does_not_matter(name, data):
    records, write = FORMATS[name]
    assert facts(write(data.draw(st.permutations(records)))) == facts(write(records)) != set()


@pytest.mark.parametrize("name", FORMATS)
@given(st.data())
@settings(max_examples=60)
def test_a_cut_file_is_refused_or_says_only_what_its_whole_records_do(name, data):
    records, write = FORMATS[name]
    whole = write(records)
    cut = whole[: data.draw(st.integers(0, len(whole)))]
    if name in ("table", "progsnap2", "moodle"):
        # Nothing can tell 0 cut from 0.5, nor a cut time without two rows above to go by.
        *above, row = cut.split(b"\n")
        is_in_last_cell = bool(above) and row.count(b",") == above[0].count(b",")
        assume(not is_in_last_cell or (name != "moodle" and len(above) > 2 and row[-1:] != b","))
    try:
        found = facts(cut)
    except UserError as error:
        assert str(error).startswith("file")
        return
    if name == "clics":  # a later judgement may overrule an earlier one
        whole = write([line for line in records if line.encode() in cut])
    assert found <= facts(whole)
