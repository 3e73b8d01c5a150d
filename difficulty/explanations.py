"""What an estimate rests on, and whether its problem is like those that were trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from difficulty.features import Reading
from difficulty.lexical import Lexical
from difficulty.plain import PlainModel
from difficulty.problems import LEVELS, Problem, level_index

_TRAINED_LANGUAGES = {"", "c", "cpp", "c++", "java", "python", "python3", "py"}
_SLIGHT, _LARGE = 80, 300  # rating points


@dataclass(frozen=True)
class Familiarity:
    """Limits that 99 in 100 known problems stay within."""

    fewest_words: float = 0
    rarest_wording: float = np.inf

    @classmethod
    def fit(cls, lexical: Lexical, held_out: Sequence[Reading]) -> Familiarity:
        words = [len(reading.text.split()) for reading in held_out]
        rarity = lexical.wording_rarity(held_out)
        return cls(float(np.quantile(words, 0.01)), float(np.quantile(rarity, 0.99)))

    def caution(self, problem: Problem, reading: Reading, rarity: float) -> str:
        """Empty for a familiar problem."""
        if len(reading.text.split()) < self.fewest_words:
            return "Its statement is much shorter than a contest problem's, as in a first course."
        if rarity > self.rarest_wording:
            return "Its wording is unlike that of the English contest problems trained on."
        if problem.solution and problem.language not in _TRAINED_LANGUAGES:
            return "Its solution is not in C, C++, Java or Python."
        return ""


def reasons(plain: PlainModel, readings: Sequence[Reading]) -> list[tuple[str, ...]]:
    """From how the plain model's rating moves as it is shown one more part of each problem."""
    scores = plain.score(readings)
    stages = (("code", "tags", "limits"), ("tags", "limits"), ("limits",), ())
    ratings = [plain.rate([r.without(*hidden) for r in readings], scores)[0] for hidden in stages]
    return [_worded(*pair) for pair in zip(readings, np.column_stack(ratings), strict=True)]


def _worded(reading: Reading, ratings: np.ndarray) -> tuple[str, ...]:
    by_code, by_tags, by_limits = np.diff(ratings)
    level = LEVELS[level_index(ratings[0])]
    found = [
        f"The statement alone reads like that of {'an' if level == 'easy' else 'a'} {level}"
        " contest problem."
    ]
    if reading.code:
        depth = max(token.loop_depth for token in reading.code)
        loops = {0: "no loops", 1: "no nested loops"}.get(depth, f"loops {depth} deep")
        found.append(f"The solution ({len(reading.code):,} tokens, {loops}) {_effect(by_code)}.")
    else:
        found.append("There is no solution to read, so the range is wide.")
    for part, change in (
        ("Its list of skills", by_tags),
        ("Its time and memory budget", by_limits),
    ):
        if abs(change) >= _SLIGHT:
            found.append(f"{part} {_effect(change)}.")
    return tuple(found)


def _effect(change: float) -> str:
    if abs(change) < _SLIGHT:
        return "agrees with that"
    way = "harder" if change > 0 else "easier"
    return f"makes it look much {way}" if abs(change) >= _LARGE else f"makes it look {way}"
