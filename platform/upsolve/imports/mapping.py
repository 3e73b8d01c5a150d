"""Reads a plain table: guesses which column is which, and lets the user's choices overrule."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from upsolve.common.errors import UserError
from upsolve.common.judges import Judge
from upsolve.imports.tables import Kind, Table, column_name
from upsolve.submissions.verdicts import MEANINGS, explained, read_verdict

_STUDENT = {"student": "student_id user user_id userid username user_name handle login sid learner"}
_PROBLEM = {
    "problem": "problem_id problemid task task_id exercise exercise_id question_id question item_id"
}
# For each kind of table: its fields, and other names that each goes by, best first.
FIELDS = {
    Kind.SUBMISSIONS: _STUDENT | _PROBLEM | {
        "verdict": "result outcome status correct is_correct accepted passed",
        "submitted_at": (
            "submission_time submit_time timestamp datetime created_at submitted date time"
        ),
        "score": "points grade mark", "max_score": "max_points points_possible out_of",
        "id": "submission_id", "language": "lang", "section": "class_name",
        "during_contest": "", "team": "", "judge": "",
    },
    Kind.PROBLEMS: _PROBLEM | {
        "title": "name", "skills": "tags topics concepts", "rating": "", "level": "", "url": "link",
        "max_score": "max_points", "hidden": "", "judge": "", "statement": "description",
        "solution": "", "solution_language": "", "time_limit_ms": "", "memory_limit_mb": "",
        "samples": "",
    },
    Kind.STUDENTS: _STUDENT | {
        "name": "full_name student_name", "email": "e_mail email_address",
        "section": "class_name section_name",
    } | {judge: f"{judge}_handle" for judge in Judge.values},
    Kind.ROUNDS: _STUDENT | _PROBLEM | {
        "round": "contest assignment", "starts_at": "start", "ends_at": "end deadline",
        "solved": "",
    },
    Kind.TWINS: _PROBLEM | {"alias": ""},
}  # fmt: skip
REQUIRED = {
    Kind.SUBMISSIONS: ("student", "problem"),
    Kind.PROBLEMS: ("problem",),
    Kind.STUDENTS: ("student",),
    Kind.ROUNDS: ("student", "problem", "round", "starts_at", "ends_at"),
    Kind.TWINS: ("alias", "problem"),
}
KNOWN_HEADINGS = {
    name for fields in FIELDS.values() for item in fields.items() for name in " ".join(item).split()
}
_YES_OR_NO_COLUMNS = {"correct", "is_correct", "accepted", "passed"}
_YES_OR_NO = dict.fromkeys(("1", "1.0", "true", "yes"), "OK") | dict.fromkeys(
    ("0", "0.0", "false", "no"), "WRONG_ANSWER"
)


@dataclass(frozen=True)
class Mapping:
    """The user's choices. What is left empty is guessed, or asked for if it cannot be."""

    kind: str = ""
    columns: dict[str, str] = field(default_factory=dict)  # field to heading; "" for none
    verdicts: dict[str, str] = field(default_factory=dict)  # the file's word to one of MEANINGS
    full_marks: float | None = None
    day_first: bool | None = None

    def checked(self) -> Mapping:
        fields = {name for own in FIELDS.values() for name in own}
        for given, known in (
            ([self.kind], {"", *FIELDS}),
            (self.columns, fields),
            (self.verdicts.values(), MEANINGS),
        ):
            for name in set(given) - set(known):
                raise UserError(f"“{name}” is not one of {', '.join(sorted(filter(None, known)))}.")
        if self.full_marks is not None and not 0 < self.full_marks < 1e12:
            raise UserError("Full marks must be above zero.")
        return self

    def overruled_by(self, other: Mapping) -> Mapping:
        given = {name: value for name, value in vars(other).items() if value not in (None, "")}
        merged = {name: getattr(self, name) | given[name] for name in ("columns", "verdicts")}
        return replace(self, **given | merged)


def layout_of(table: Table) -> str:
    return hashlib.sha256(",".join(sorted(table.headings)).encode()).hexdigest()[:24]


def chosen_columns(table: Table, kind: Kind, mapping: Mapping) -> dict[str, str]:
    chosen = {name: column_name(heading) for name, heading in mapping.columns.items()}
    chosen = {n: c for n, c in chosen.items() if n in FIELDS[kind] and (not c or table.has(c))}
    for name, others in FIELDS[kind].items():
        free = (c for c in (name, *others.split()) if table.has(c) and c not in chosen.values())
        chosen.setdefault(name, next(free, ""))
    if chosen.get("student") == "" and "student" not in mapping.columns:
        chosen["student"] = next(filter(table.has, ("email", "e_mail", "email_address")), "")
    return {name: column for name, column in chosen.items() if column}


def kind_of(table: Table, mapping: Mapping) -> Kind:
    if mapping.kind:
        return Kind(mapping.kind)
    work = chosen_columns(table, Kind.SUBMISSIONS, mapping)
    if table.has("alias") and "problem" in work:
        return Kind.TWINS
    if "verdict" not in work and (table.has("round") or table.has("starts_at")):
        return Kind.ROUNDS
    if (
        ("student" in work) == ("problem" in work)
        or table.has("verdict")
        or table.has("submitted_at")
    ):
        return Kind.SUBMISSIONS
    kind, key = (Kind.STUDENTS, "student") if "student" in work else (Kind.PROBLEMS, "problem")
    # A log whose other key has a heading that we do not know must not pass for a bare list.
    is_bare = len(chosen_columns(table, kind, mapping)) == 1
    has_results = work.get("verdict", "status") != "status" or (
        {"verdict", "score"} & work.keys() and table.rows[work[key]].is_duplicated().any()
    )
    return Kind.SUBMISSIONS if is_bare and has_results else kind


def describe(table: Table, mapping: Mapping) -> dict[str, Any]:
    """What a page needs to show the guesses and take corrections."""
    kind = kind_of(table, mapping)
    columns = chosen_columns(table, kind, mapping)
    words: Any = (
        table.rows[columns["verdict"]].drop_nulls().unique().sort() if "verdict" in columns else []
    )
    return vars(mapping) | {
        "layout": layout_of(table),
        "file": table.name,
        "kind": kind,
        "headings": table.headings,
        "columns": columns,
        "verdicts": {word: mapping.verdicts.get(word, "") for word in words[:40]},
    }


def mapped(table: Table, mapping: Mapping) -> Table:
    kind = kind_of(table, mapping)
    columns = chosen_columns(table, kind, mapping)
    missing = [name for name in REQUIRED[kind] if name not in columns]
    if kind is Kind.SUBMISSIONS and not {"verdict", "score"} & columns.keys():
        missing.append("verdict")
    if missing:
        raise UserError(
            f"{table.name} looks like {kind}, but has no column for {' or '.join(missing)}."
            f" Say which it is; the columns are {', '.join(table.headings.values())[:300]}."
        )
    result = table.derive(kind, **{name: table.column(column) for name, column in columns.items()})
    result.headings = {name: table.headings[column] for name, column in columns.items()}
    result.day_first = mapping.day_first
    if guessed := [f"{result.headings[n]} as {n}" for n, c in columns.items() if n != c]:
        result.notes.append(f"Read {', '.join(guessed)}.")
    changes = {}
    if (
        columns.get("submitted_at") == "date"
        and table.column("time").str.contains(r"^\d\d?:\d\d").any()
    ):
        changes["submitted_at"] = pl.concat_str(
            table.rows["date"], table.rows["time"], separator=" ", ignore_nulls=True
        ).replace("", None)
    if "verdict" in columns:
        changes["verdict"] = _verdicts(result.rows["verdict"], columns["verdict"], mapping)
    if kind is Kind.SUBMISSIONS and mapping.full_marks and "max_score" not in columns:
        changes["max_score"] = pl.lit(str(mapping.full_marks))
    result.rows = result.rows.with_columns(**changes)
    return result


def _verdicts(words: pl.Series, column: str, mapping: Mapping) -> pl.Expr:
    def meaning(word: str) -> str | None:
        is_flag = column in _YES_OR_NO_COLUMNS and not read_verdict(word).is_known
        return mapping.verdicts.get(word) or (_YES_OR_NO.get(word.lower()) if is_flag else None)

    changes = {w: explained(w, m) for w in words.drop_nulls().unique() if (m := meaning(w))}
    return pl.col("verdict").replace(changes)
