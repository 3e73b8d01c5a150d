"""What a set is expected to bring, what it did bring, and what a student sees of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from django.utils import timezone

from upsolve.mastery.placement import Placement
from upsolve.mastery.selectors import grid_of
from upsolve.practice.selectors import entry_of
from upsolve.sets.choosing import audience_of, is_fresh
from upsolve.sets.models import ProblemSet
from upsolve.students.models import Student
from upsolve.submissions.models import Submission
from upsolve.submissions.selectors import touched_by
from upsolve.submissions.verdicts import Outcome

AT_RISK_SHARE = 0.3
_LARGEST_TEAM = 6


@dataclass
class Outlook:
    """Matrices are (students, problems), with problems from easy to hard."""

    problem_set: ProblemSet
    placement: Placement

    def __post_init__(self) -> None:
        self.students = audience_of(self.problem_set)
        self.grid = grid_of(self.placement, self.students)
        items = list(self.problem_set.items.order_by("id"))
        rows = self.placement.bank.main_rows(np.array([item.problem_id for item in items], int))
        chances = self.grid.chances(rows)
        self.is_ready = (
            not np.isnan(chances).any() and not np.isnan(self.placement.shown[rows]).any()
        )
        frozen = [
            item.forecast for item in items if self.problem_set.round and item.forecast is not None
        ]
        self.expected = np.array(frozen) if frozen else np.nansum(chances, 0)
        order = np.argsort(-self.expected, kind="stable")
        self.items, self.rows = [items[index] for index in order], rows[order]
        self.chances, self.expected = np.nan_to_num(chances[:, order]), self.expected[order]

    @cached_property
    def results(self) -> dict[str, np.ndarray]:
        """Who tried and who solved each problem, alone and in time; and who ever solved it."""
        found = {name: np.zeros(self.chances.shape, bool) for name in ("tried", "solved", "ever")}
        if not (period := self.problem_set.round):
            return found
        bank, students = (
            self.placement.bank,
            {pk: i for i, pk in enumerate(self.grid.students["id"])},
        )
        column = {
            int(bank.ids[row]): self.rows.tolist().index(bank.main[row])
            for row in np.flatnonzero(np.isin(bank.main, self.rows))
        }
        for sent in Submission.objects.filter(problem__in=column, student__in=self.students).values(
            "student", "problem", "submitted_at", "outcome", "is_team", "is_excluded"
        ):
            cell, at = (students[sent["student"]], column[sent["problem"]]), sent["submitted_at"]
            counts = bool(at and period.starts_at <= at <= period.ends_at) and not (
                sent["is_team"] or sent["is_excluded"]
            )
            found["tried"][cell] |= counts
            found["solved"][cell] |= counts and sent["outcome"] == Outcome.SOLVED
            found["ever"][cell] |= sent["outcome"] == Outcome.SOLVED
        return found

    @property
    def took_part(self) -> int:
        return int(self.results["tried"].any(1).sum())

    def problems(self) -> list[dict[str, Any]]:
        is_draft, size = not self.problem_set.round, max(len(self.grid.students), 1)
        fresh = is_fresh(self.placement, self.students, self.rows) if is_draft else None
        return [
            entry_of(self.placement, row, self.expected[index] / size)
            | {
                "item": item.pk,
                "expected": round(float(self.expected[index]), 1),
                "is_hidden": bool(self.placement.bank.rows["is_hidden"][row]),
                "is_fresh": None if fresh is None else bool(fresh[index]),
            }
            | {
                name: None if is_draft else int(self.results[name][:, index].sum())
                for name in ("tried", "solved")
            }
            for index, (item, row) in enumerate(zip(self.items, self.rows.tolist(), strict=True))
        ]

    def spread(self) -> list[dict[str, Any]]:
        """Students expected at each score, if one problem's outcome says nothing of another's."""
        scores = np.zeros((len(self.chances), len(self.items) + 1))
        scores[:, 0] = 1
        for chance in self.chances.T[:, :, None]:
            scores = scores * (1 - chance) + np.roll(scores, 1, axis=1) * chance
        return [{"score": s, "students": round(float(n), 1)} for s, n in enumerate(scores.sum(0))]

    def at_risk(self) -> list[dict[str, Any]]:
        """Among those with evidence: of the others there is only the prior to go by."""
        score = np.where(self.grid.evidence[:, 0] > 0, self.chances.sum(1), np.inf)
        rows = [
            row
            for row in np.argsort(score).tolist()
            if score[row] < AT_RISK_SHARE * len(self.items)
        ]
        return [
            self.grid.students.row(row, named=True)
            | {"expected": round(float(score[row]), 1), "evidence": int(self.grid.evidence[row, 0])}
            for row in rows
        ]

    def skill_gaps(self) -> list[dict[str, Any]]:
        bank, share = self.placement.bank, self.expected / max(len(self.grid.students), 1)
        gaps = [
            {"skill": skill.name, "problems": int(marks.sum()), "share": float(share[marks].mean())}
            for skill, marks in zip(bank.skills, bank.marks[self.rows].T, strict=True)
            if marks.any()
        ]
        return sorted(gaps, key=lambda gap: gap["share"])

    def teams(self) -> list[dict[str, Any]]:
        """For sections the size of a team: the chance that its strongest member solves each."""
        members: dict[str, list[int]] = {}
        rows = {pk: row for row, pk in enumerate(self.grid.students["id"])}
        pairs = Student.sections.through.objects.filter(student__in=self.students)
        for name, student in pairs.order_by("section__name").values_list(
            "section__name", "student"
        ):
            members.setdefault(name, []).append(rows[student])
        return [
            {"team": name, "chances": self.chances[own].max(0).tolist()}
            for name, own in members.items()
            if len(own) <= _LARGEST_TEAM
        ]

    def upsolving(self) -> list[dict[str, Any]]:
        names = self.placement.bank.rows["name"].gather(self.rows)
        return [
            student | {"solved": int(solved.sum()), "left": names.filter(~ever).to_list()}
            for student, solved, ever in zip(
                self.grid.students.to_dicts(),
                self.results["solved"],
                self.results["ever"],
                strict=True,
            )
        ]


def assigned_sets(placement: Placement, student: Student) -> list[dict[str, Any]]:
    """Practice sets from when they open and exams once they are over, without hidden problems."""
    now, bank = timezone.now(), placement.bank
    sets = student.course.sets.filter(
        round__in=student.offers.values("round"), round__starts_at__lte=now
    )
    sets = sets.exclude(kind=ProblemSet.Kind.EXAM, round__ends_at__gt=now).select_related("round")
    if not (chosen := list(sets.prefetch_related("items")[:10])):
        return []
    grid = grid_of(placement, Student.objects.filter(pk=student.pk))
    solved = bank.main_rows(
        touched_by(student.course, [student.pk]).filter("solved")["problem_id"].to_numpy()
    )
    found = []
    for problem_set in chosen:
        rows = bank.main_rows(np.array([item.problem_id for item in problem_set.items.all()], int))
        rows = rows[bank.is_visible[rows]]
        chances = np.nan_to_num(grid.chances(rows)[0])
        problems = [
            entry_of(placement, int(rows[index]), chances[index])
            | {"is_solved": bool(rows[index] in solved)}
            for index in np.argsort(-chances, kind="stable")
        ]
        assert problem_set.round
        deadline = problem_set.round.ends_at
        if problems and not (deadline < now and all(problem["is_solved"] for problem in problems)):
            found.append(
                {
                    "title": problem_set.title,
                    "deadline": deadline,
                    "is_over": deadline < now,
                    "problems": problems,
                }
            )
    return found
