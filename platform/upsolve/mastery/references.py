"""The fixed problems that a skill's 0..1 mastery is a share of."""

import numpy as np

from upsolve.problems.bank import Bank

OVERALL = "overall"
_SETTLED_AT, _MOST = 5, 40


def choose_references(
    bank: Bank, difficulty: np.ndarray, attempted: np.ndarray, earlier: dict[str, list[int]]
) -> dict[str, list[int]]:
    """Visible problems that the class has worked on, spread evenly from easy to hard.

    A set stays as it is once it is large enough, so that adding a problem lowers nobody.
    """
    by_difficulty = np.lexsort((bank.rows["key"].to_numpy(), difficulty))
    worked_on = by_difficulty[(bank.is_visible & (attempted > 0))[by_difficulty]]
    groups = {
        str(skill.pk): worked_on[bank.marks[worked_on, i]] for i, skill in enumerate(bank.skills)
    }
    references = {}
    for name, rows in (groups | {OVERALL: worked_on}).items():
        kept = np.intersect1d(earlier.get(name, []), bank.ids).astype(int)
        if len(kept) < _SETTLED_AT:
            count = min(len(rows), _MOST)
            kept = np.sort(
                bank.ids[rows[(2 * np.arange(count) + 1) * len(rows) // max(2 * count, 1)]]
            )
        references[name] = kept.tolist()
    return references


def reference_difficulties(
    bank: Bank, difficulty: np.ndarray, references: dict[str, list[int]]
) -> list[np.ndarray]:
    """Overall's first, then each skill's. A skill without a set of its own borrows overall's."""
    found = []
    for name in (OVERALL, *(str(skill.pk) for skill in bank.skills)):
        rows = bank.main_rows(np.array(references.get(name) or references.get(OVERALL, []), int))
        known: np.ndarray = rows[rows >= 0]
        found.append(difficulty[known] if len(known) else np.zeros(1))
    return found
