"""What goes into the estimator and what comes out."""

from bisect import bisect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

LEVELS = ("easy", "medium", "hard")
LOWEST_RATING, HIGHEST_RATING = 800, 3500

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


def no_progress(stage: str, done: int, total: int) -> None:
    return None


def level_bounds(count: int) -> list[float]:
    """Even bands. With three, easy ends at Codeforces' 1400 and medium at its 2100."""
    return [750 + 2100 * step / count for step in range(1, count)]


def level_index(rating: float, count: int = len(LEVELS)) -> int:
    return bisect(level_bounds(count), rating)


def standardise_rating(rating: Any) -> Any:
    """Ratings as the networks see them: near zero mean and unit spread."""
    return (rating - 1800) / 700


def restore_rating(standardised: Any) -> Any:
    return standardised * 700 + 1800


@dataclass(frozen=True)
class Problem:
    """All that an estimate may depend on. An id, title or URL would give the level away."""

    statement: str
    solution: str = ""
    language: str = ""
    time_limit_ms: int | None = None
    memory_limit_mb: int | None = None
    samples: tuple[tuple[str, str], ...] = ()
    skills: tuple[str, ...] = ()

    @classmethod
    def from_fields(cls, fields: Mapping[str, Any]) -> Problem:
        """Pick the inputs out of a record in the problem-set layout, ignoring its labels."""
        return cls(
            statement=fields["statement"],
            solution=fields.get("solution") or "",
            language=fields.get("solution_language") or "",
            time_limit_ms=fields.get("time_limit_ms"),
            memory_limit_mb=fields.get("memory_limit_mb"),
            samples=tuple((s["input"], s["output"]) for s in fields.get("samples") or ()),
            skills=tuple(fields.get("skills") or ()),
        )


@dataclass(frozen=True)
class Estimate:
    """A rating on the Codeforces scale, its 80% range, and the chance of each level."""

    rating: int
    low: int
    high: int
    level_chances: dict[str, float]
    tags: tuple[str, ...]  # Codeforces' names, likeliest first; none without the encoders
    reasons: tuple[str, ...]
    caution: str  # why the problem is unlike those trained on, if it is

    @property
    def level(self) -> str:
        return max(self.level_chances, key=self.level_chances.__getitem__)
