"""Chooses a student's next problems, from easy to hard. Arrays in, rungs out."""

from dataclasses import dataclass

import numpy as np

from tracing.profiles import Profile

RUNGS_A_BAND = 3
HALF_WIDTH = 0.125
# An offset under this many logits is too small to call a weakness.
_WEAK_OFFSET = -0.1


@dataclass(frozen=True)
class Band:
    name: str
    target: float
    purpose: str


BANDS = (
    Band("warm-up", 0.8, "A warm-up that you should be able to solve"),
    Band("stretch", 0.5, "A stretch at about your level"),
    Band("challenge", 0.25, "A challenge a step above your level"),
)
PACES = {
    "easier": (Band("gentle", 0.93, "A gentle one to build confidence"), BANDS[0]),
    "harder": (*BANDS[1:], Band("reach", 0.1, "A long reach, well above your level")),
}


@dataclass(frozen=True)
class Rung:
    row: int
    p_solve: float
    band: Band
    opening: str  # the reason, without naming a skill
    reason: str


def build_ladder(
    p_solve: np.ndarray,
    is_candidate: np.ndarray,
    doubt: np.ndarray,
    shares: np.ndarray,
    skills: list[str],
    profile: Profile,
    seed: int,
    bands: tuple[Band, ...] = BANDS,
) -> list[Rung]:
    """`doubt` is the variance of each difficulty. `seed` spreads a class over equal choices."""
    weakness = np.where(profile.evidence > 0, np.clip(-profile.offsets / 0.3, -0.5, 1.5), 0.3)
    free = is_candidate & ~np.isnan(p_solve)
    appeal = 0.5 * np.random.default_rng(seed).random(len(p_solve)) - doubt / 2
    covered = np.zeros(len(skills))
    rungs = []

    def take(row: int, band: Band, opening: str) -> None:
        free[row] = False
        covered[shares[row] > 0] += 1
        reason = opening + _skill_clause(shares[row] > 0, skills, profile)
        rungs.append(Rung(row, float(p_solve[row]), band, f"{opening}.", reason))

    for band in bands:
        distance = np.abs(p_solve - band.target)
        rows = np.flatnonzero(free & (distance <= HALF_WIDTH))
        score, marks = appeal[rows] - distance[rows] / 0.05, shares[rows]
        for _ in range(min(RUNGS_A_BAND, len(rows))):
            best = np.argmax(np.where(free[rows], score + marks @ (weakness - covered), -np.inf))
            take(int(rows[best]), band, band.purpose)
    # Only after every band has had its own, so that a stand-in takes nobody's place.
    for band in [band for band in bands if not any(rung.band is band for rung in rungs)]:
        if free.any():
            row = int(np.argmin(np.where(free, np.abs(p_solve - band.target), np.inf)))
            side = "easier" if p_solve[row] > band.target else "harder"
            truly = min((*bands, *BANDS), key=lambda other: abs(other.target - p_solve[row]))
            take(row, truly, f"The nearest left to a {band.name}, though {side} than one")
    return sorted(rungs, key=lambda rung: -rung.p_solve)


def _skill_clause(needs: np.ndarray, skills: list[str], profile: Profile) -> str:
    if not needs.any():
        return "."
    skill = int(np.argmin(np.where(needs, profile.offsets, np.inf)))
    if profile.evidence[skill] and profile.offsets[skill] < _WEAK_OFFSET:
        return f", in {skills[skill]}, where you have room to grow."
    if len(new := np.flatnonzero(needs & (profile.evidence == 0))):
        return f", and a first look at {skills[new[0]]}."
    return f", to keep up your {skills[skill]}."
