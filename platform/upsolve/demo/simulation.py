"""Simulates a term of a class of sixty. Nobody in it exists."""

import math
import random
import tomllib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib import resources
from typing import Any

Row = dict[str, Any]
WEEKS = 14
NAMES = """Albatross Avocet Bittern Bunting Buzzard Condor Cormorant Crane Cuckoo Curlew Dipper
    Dunlin Egret Eider Falcon Finch Flamingo Fulmar Gannet Godwit Grebe Harrier Heron Hoopoe Ibis
    Jackdaw Kestrel Kingfisher Kite Lapwing Lark Linnet Magpie Mallard Nightjar Nuthatch Oriole
    Osprey Owl Pelican Petrel Pipit Plover Puffin Quail Raven Redshank Rook Sandpiper Shrike
    Siskin Snipe Sparrow Starling Stork Swift Tern Toucan Warbler Wren""".split()  # noqa: SIM905
# How many problems a student of each habit practises on in a given week.
_HABITS = {
    "steady": lambda week: 2,
    "keen": lambda week: 3,
    "light": lambda week: week % 2,
    "cramming": lambda week: 6 if week in (5, 6, 12, 13) else 0,
    "fading": lambda week: 3 if week < 6 else 0,
}


@dataclass
class Term:
    problems: list[Row]
    students: list[Row] = field(default_factory=list)
    submissions: list[Row] = field(default_factory=list)
    rounds: list[Row] = field(default_factory=list)
    final_strength: dict[str, float] = field(default_factory=dict)  # the truth, for tests


@dataclass
class _Learner:
    key: str
    strength: float
    leanings: dict[str, float]
    habit: str
    haste: float
    tried: set[str] = field(default_factory=set)

    def chance(self, problem: Row) -> float:
        leaning = sum(self.leanings[skill] for skill in problem["skills"]) / len(problem["skills"])
        return 1 / (1 + math.exp((problem["rating"] - self.strength - leaning) / 180))


def problem_bank() -> list[Row]:
    files = sorted((resources.files("upsolve.demo") / "bank").iterdir(), key=lambda file: file.name)
    return [row for file in files for row in tomllib.loads(file.read_text("utf-8"))["problem"]]


def simulate(ends: datetime) -> Term:
    dice = random.Random(7)
    bank = problem_bank()
    # Every seventh problem goes unrated, so that the demo shows estimates too.
    term = Term([row | {"rating": None} if n % 7 == 3 else row for n, row in enumerate(bank)])
    ordered = sorted(bank, key=lambda row: row["rating"])
    tiers = [dice.sample(ordered[start : start + 24], WEEKS // 2) for start in range(0, 120, 24)]
    contests = list(zip(*tiers, strict=True))
    practice = [row for row in ordered if not any(row in contest for contest in contests)]
    del practice[::4]  # nobody has met these yet, so that sets can be built
    skills = sorted({skill for row in bank for skill in row["skills"]})
    for number, name in enumerate(NAMES, 1):
        learner = _Learner(
            key=f"s{number:02}",
            strength=min(max(dice.gauss(1300, 280), 850), 2000),
            leanings={skill: dice.gauss(0, 200) for skill in skills},
            habit=dice.choices(list(_HABITS), [6, 3, 2, 2, 1])[0],
            haste=dice.uniform(0.1, 0.5),
        )
        term.students.append(
            {"student": learner.key, "name": name, "section": f"Group {'AB'[number % 2]}"}
        )
        if number % 29:  # two never start
            _live_through(term, learner, practice, contests, ends - timedelta(weeks=WEEKS), dice)
            term.final_strength[learner.key] = learner.strength
    return term


def _live_through(
    term: Term,
    learner: _Learner,
    practice: list[Row],
    contests: list[tuple[Row, ...]],
    begins: datetime,
    dice: random.Random,
) -> None:
    for week in range(WEEKS):
        monday = begins + timedelta(weeks=week)
        for hour in sorted(dice.sample(range(0, 130, 2), _HABITS[learner.habit](week))):
            # Students pick what they expect to solve, as real ones do.
            untried = [row for row in practice if row["problem"] not in learner.tried]
            appeal = [
                math.exp(-(((row["rating"] - learner.strength + 100) / 350) ** 2))
                for row in untried
            ]
            problem = dice.choices(untried, appeal)[0]
            is_solved = dice.random() < learner.chance(problem) ** 0.6
            _attempt(term, learner, problem, is_solved, monday + timedelta(hours=hour), False, dice)
        has_left = learner.habit == "fading" and week >= 6
        if week % 2 and not has_left and dice.random() < 0.9:
            _sit(
                term,
                learner,
                f"Contest {week // 2 + 1}",
                contests[week // 2],
                monday + timedelta(days=6),
                dice,
            )


def _sit(
    term: Term,
    learner: _Learner,
    name: str,
    problems: tuple[Row, ...],
    starts: datetime,
    dice: random.Random,
) -> None:
    times = {"starts_at": starts.isoformat(), "ends_at": (starts + timedelta(hours=4)).isoformat()}
    for place, problem in enumerate(problems):
        term.rounds.append(
            {"student": learner.key, "round": name, "problem": problem["problem"]} | times
        )
        is_solved = dice.random() < learner.chance(problem)
        if is_solved or place == 0 or dice.random() < learner.chance(problem) ** 0.5:
            _attempt(
                term,
                learner,
                problem,
                is_solved,
                starts + timedelta(minutes=45 * place),
                True,
                dice,
            )


def _attempt(
    term: Term,
    learner: _Learner,
    problem: Row,
    is_solved: bool,
    at: datetime,
    in_contest: bool,
    dice: random.Random,
) -> None:
    learner.tried.add(problem["problem"])
    learner.strength += 4
    slip = learner.haste + 0.35 * (1 - learner.chance(problem))
    failures = min(int(math.log(1 - dice.random()) / math.log(slip)) + (not is_solved), 5)
    kinds = ("WRONG_ANSWER", "TIME_LIMIT_EXCEEDED", "RUNTIME_ERROR", "COMPILATION_ERROR")
    for verdict in dice.choices(kinds, [12, 3, 2, 1], k=failures) + ["OK"] * is_solved:
        at += timedelta(seconds=dice.randint(90, 420))
        term.submissions.append({
            "student": learner.key, "problem": problem["problem"], "submitted_at": at.isoformat(),
            "verdict": verdict, "during_contest": in_contest,
        })  # fmt: skip
