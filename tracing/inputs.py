"""Lays a course out as the tables that the default network reads."""

from dataclasses import dataclass, field

import numpy as np

from tracing.course import Course, Offers, Problems
from tracing.evidence import Evidence
from tracing.features import Features
from tracing.scale import Scale
from tracing.survey import Survey
from tracing.timeline import Kind, Timeline
from tracing.windows import Table, Windows

_MOST_SKILLS = 6
# How hard training holds a level to its anchor. The filter is poor without rounds to read.
_SLACK_HOLD, _LOOSE_HOLD, _FIRM_HOLD = 0.003, 0.015, 0.1
# The filter's curve is symmetric, which puts the point of even chances too low in rounds.
_EVEN_CHANCE_SHIFT = {Scale.RATED: 0.35, Scale.COURSE: 0.0}


@dataclass(frozen=True)
class Vocabulary:
    """The problems and skills that have vectors of their own. Starter weights have none."""

    problems: list[str] = field(default_factory=list)
    skills: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, course: Course) -> Vocabulary:
        worked_on = np.unique(course.submissions.problem)
        return cls([course.problems.keys[index] for index in worked_on], course.problems.skills)

    def index(self, problems: Problems) -> tuple[np.ndarray, np.ndarray]:
        """Table rows for each problem (P,) and its skills (P, most skills); 0 where unknown."""
        skills = np.sort(problems.marks * _rows(self.skills, problems.skills), axis=1)
        skills = np.pad(skills, ((0, 0), (1, 0)))
        width = np.clip((skills > 0).sum(1).max(initial=0), 1, _MOST_SKILLS)
        return _rows(self.problems, problems.keys), skills[:, -width:]


def _rows(known: list[str], names: list[str]) -> np.ndarray:
    row = {name: index for index, name in enumerate(known, 1)}
    return np.array([row.get(name, 0) for name in names], dtype=np.int32)


class Inputs:
    def __init__(self, timeline: Timeline, survey: Survey, vocabulary: Vocabulary) -> None:
        self.timeline = timeline
        self.evidence = Evidence(timeline, survey)
        self._features = Features(self.evidence)
        self._plain_ability = self.evidence.ability + _EVEN_CHANCE_SHIFT[survey.scale]
        self._identity, self._skills = vocabulary.index(timeline.course.problems)
        # Where each position of the timeline falls among the events that the LSTM reads.
        self.step = timeline.is_read.cumsum() - 1
        read = timeline.is_read
        problem, is_event = timeline.problem[read], timeline.kind[read] != Kind.START
        self._events: Table = {
            "features": self._features.events(),
            "identity": self._identity[problem] * is_event,
            "skills": self._skills[problem] * is_event[:, None],
            "sign": np.where(timeline.success[read], 1, -1).astype(np.float32),
            "ability": self._plain_ability[read],
        }

    @property
    def survey(self) -> Survey:
        return self.evidence.survey

    def windows(self, more_events: Table | None = None, **questions: Table) -> Windows:
        events = self._events | (more_events or {})
        return Windows(self.step[self.timeline.starts], events, **questions)

    def solve_questions(self, position: np.ndarray, problem: np.ndarray) -> Table:
        view = self.evidence.view[position]
        return {
            "position": self.step[position],
            "scale": np.full(len(position), list(Scale).index(self.survey.scale)),
            "offset": self.evidence.problem_offsets(position, problem).astype(np.float32),
            "difficulty": self.survey.difficulty[view, problem],
            "variance": self.evidence.variance[position] + self.survey.variance[view, problem],
        }

    def accept_questions(self, position: np.ndarray, problem: np.ndarray) -> Table:
        position = self.timeline.last_submission[position]
        return self.solve_questions(position, problem) | {
            "features": self._features.questions(position, problem),
            "identity": self._identity[problem],
            "skills": self._skills[problem],
        }

    def for_training(
        self, anchor: np.ndarray | None = None, unread: Offers | None = None
    ) -> Windows:
        """`anchor` is the ability that an earlier model gave at each position.

        `unread` offers are targets without being inputs: they teach what a level should be in
        a class that imports no rounds.
        """
        timeline = self.timeline
        problem = timeline.problem[timeline.submissions]
        submissions = self.accept_questions(timeline.submissions - 1, problem)
        submissions["outcome"] = timeline.success[timeline.submissions].astype(np.float32)
        submissions["share"] = 1 / np.bincount(problem)[problem].astype(np.float32)
        targets = timeline.targets(self.survey.scale)
        position, problem, solved = (
            targets.position,
            timeline.problem[targets.event],
            targets.solved,
        )
        if unread:
            position = timeline.position_before(unread.student, unread.starts)
            problem, solved = unread.problem, unread.solved
        trials = self.solve_questions(position, problem) | {"outcome": solved.astype(np.float32)}

        # Where no trial tests a student's level, only the earlier model's holds it in place.
        is_loose = np.isin(timeline.student, timeline.student[position]) | (anchor is None)
        holding = {
            "anchor": self._plain_ability if anchor is None else anchor,
            "hold": np.where(is_loose, _SLACK_HOLD if unread else _LOOSE_HOLD, _FIRM_HOLD),
        }
        holding = {
            name: column[timeline.is_read].astype(np.float32) for name, column in holding.items()
        }
        return self.windows(holding, submissions=submissions, trials=trials)
