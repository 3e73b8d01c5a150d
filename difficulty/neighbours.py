"""Finds problems with like statements in a course's own bank, and suggests skills from them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.pipeline import make_pipeline

from difficulty.features import tag_of

_COUNT, _LEAST_LIKENESS, _VOTE = 5, 0.08, 0.5


@dataclass(frozen=True)
class Neighbour:
    row: int
    likeness: float  # cosine, 0 to 1


def nearest(statements: Sequence[str], rows: Sequence[int]) -> list[list[Neighbour]]:
    """For each of `rows`, the other statements most like it."""
    words = HashingVectorizer(stop_words="english", alternate_sign=False, norm=None)
    vectors = make_pipeline(words, TfidfTransformer(sublinear_tf=True)).fit_transform(statements)
    others, found = vectors.T.tocsr(), []
    for row in rows:
        likeness = (vectors[row] @ others).toarray()[0]
        likeness[row] = 0
        best = np.argsort(-likeness, kind="stable")[:_COUNT].tolist()
        found.append([Neighbour(i, likeness[i]) for i in best if likeness[i] >= _LEAST_LIKENESS])
    return found


def suggest_skills(
    tags: Sequence[str],
    neighbours: Sequence[Neighbour],
    skills_by_row: Sequence[Sequence[str]],
    syllabus: Sequence[str],
) -> list[str]:
    """C-BERT's likely `tags` under the syllabus's names, then what most neighbours need.

    A course that has a syllabus is never offered a skill from outside it.
    """
    named = {tag_of(skill): skill for skill in syllabus}
    suggested = [named[tag] for tag in tags if tag in named] if syllabus else list(tags)
    tagged = [neighbour for neighbour in neighbours if skills_by_row[neighbour.row]]
    votes: dict[str, float] = defaultdict(float)
    for neighbour in tagged:
        for skill in skills_by_row[neighbour.row]:
            votes[skill] += neighbour.likeness / sum(other.likeness for other in tagged)
    return list(dict.fromkeys([*suggested, *(s for s, vote in votes.items() if vote > _VOTE)]))
