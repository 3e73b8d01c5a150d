"""Draws each student's profile and history out of a trace."""

from itertools import pairwise

import numpy as np

from tracing.profiles import EARLIER_POINTS, RECENT_DAYS, History, Profile
from tracing.tally import Tally
from tracing.tracer import Trace

_CHUNK = 20_000


class Portraits:
    def __init__(self, trace: Trace) -> None:
        self._ability, self._evidence = trace.ability, trace.inputs.evidence
        self._timeline = timeline = trace.timeline
        attempts = np.flatnonzero(timeline.is_try & (timeline.earlier_tries == 0))
        row, skill = self._evidence.skills_of(timeline.problem[attempts])
        groups = self._evidence.skill_group(attempts[row], skill)
        self._by_skill = Tally(groups, attempts[row], [(np.ones(len(row)), np.inf)])
        self._overall = np.bincount(attempts, minlength=len(timeline)).cumsum()

    def _at(self, position: np.ndarray) -> tuple[np.ndarray, ...]:
        """Offsets, variances and problems attempted, each (positions, 1 + skills).

        Column 0 is overall, and holds the ability itself.
        """
        timeline, evidence = self._timeline, self._evidence
        shape = len(timeline.course.problems.skills), len(position)
        # Skill by skill, so that the look-ups run in the order that the tallies are stored in.
        skill, row = (index.ravel() for index in np.indices(shape))
        counts = self._by_skill.at(evidence.skill_group(position[row], skill), position[row])[0]
        by_skill = (*evidence.skill_offsets(position[row], skill), counts.round())
        attempted = (
            self._overall[position] - self._overall[timeline.starts[timeline.student[position]]]
        )
        overall = self._ability[position], evidence.variance[position], attempted
        return tuple(
            np.column_stack([own, others.reshape(shape).T])
            for own, others in zip(overall, by_skill, strict=True)
        )

    def profiles(self) -> list[Profile]:
        offsets, variances, counts = self._at(self._timeline.ends)
        return list(map(Profile.of, offsets, variances, counts.astype(int), strict=True))

    def histories(self, utc_offset: float = 0) -> list[History]:
        """The end of each of a student's latest active days, and evenly spaced moments before."""
        timeline = self._timeline
        lengths = timeline.ends - timeline.starts
        steps = np.ceil(lengths[:, None] * np.arange(1, EARLIER_POINTS + 1) / EARLIER_POINTS)
        spaced = (timeline.starts[:, None] + steps.astype(int))[steps > 0]
        day = np.floor((timeline.time + utc_offset) / 86400)
        day_ends = np.flatnonzero(np.isfinite(day) & (day != np.append(day[1:], [np.nan])))
        later = np.searchsorted(day_ends, timeline.ends, "right")[timeline.student[day_ends]]
        position = np.union1d(spaced, day_ends[later - np.arange(len(day_ends)) <= RECENT_DAYS])

        parts = [self._at(part) for part in np.array_split(position, 1 + len(position) // _CHUNK)]
        offsets, variances, counts = (np.concatenate(own) for own in zip(*parts, strict=True))
        student = timeline.student[position]
        columns = (
            timeline.time[position],
            position - timeline.starts[student],
            offsets.astype(np.float16),
            variances[:, 0].astype(np.float32),
            counts.clip(max=2**16 - 1).astype(np.uint16),
        )
        bounds = np.searchsorted(student, np.arange(len(lengths) + 1))
        return [History(*(c[start:stop] for c in columns)) for start, stop in pairwise(bounds)]
