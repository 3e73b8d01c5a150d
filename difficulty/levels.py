"""A course's own levels, learned from the problems that it has labelled."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from torch import Tensor, nn

from difficulty.features import FEATURE_COUNT, Reading
from difficulty.lexical import GROUP_COUNT, Lexical, as_shown
from difficulty.problems import standardise_rating

FEWEST_A_LEVEL = 5
_FEWEST_A_SKILL, _MOST_SKILLS = 5, 200
_PENALTIES = (100 / 3, 10, 10 / 3, 1)


class LevelModel(nn.Module):
    """Logistic regression on the rating, the features, the course's skills and each level's words.

    It assumes no order, so a level such as "optimisation task" can stand beside easy and hard.
    """

    centre: Tensor

    def __init__(self, names: Sequence[str], skills: Sequence[str]) -> None:
        super().__init__()
        self.names, self.skills = list(names), list(skills)
        self.lexical = Lexical(len(names))
        size = 2 + FEATURE_COUNT + GROUP_COUNT * len(names) + len(skills)
        self.register_buffer("centre", torch.zeros(size))
        self.linear = nn.Linear(size, len(names)).requires_grad_(False)

    def fit(self, readings: Sequence[Reading], ratings: np.ndarray, labels: np.ndarray) -> float:
        """`labels` index `names`, each FEWEST_A_LEVEL times or more. Gives held-out accuracy.

        `readings` and `ratings` hold each problem twice: as given, then without its solution.
        """
        marks, count = np.eye(len(self.names))[labels], len(labels)
        scores = self.lexical.fit(readings[:count], marks - marks.mean(0), np.ones(count))
        inputs = self._inputs(readings, ratings, as_shown(np.tile(scores, (2, 1)), readings))
        self.centre = torch.from_numpy(inputs.mean(0)).float()
        inputs = inputs - inputs.mean(0)
        folds, twice = paired_folds(labels), np.tile(labels, 2)
        regression = LogisticRegression(solver="newton-cg")
        search = GridSearchCV(regression, {"alpha": _PENALTIES}, scoring="neg_log_loss", cv=folds)
        best = search.fit(inputs, twice).best_estimator_
        # With two levels scikit-learn gives one row, the second level's against the first.
        for weights, fitted in (
            (self.linear.weight, best.coef_),
            (self.linear.bias, best.intercept_),
        ):
            weights.zero_()[-len(fitted) :] = torch.from_numpy(fitted)
        return float((cross_val_predict(best, inputs, twice, cv=folds)[:count] == labels).mean())

    def chances(self, readings: Sequence[Reading], ratings: np.ndarray) -> np.ndarray:
        inputs = torch.from_numpy(self._inputs(readings, ratings, self.lexical.score(readings)))
        return self.linear(inputs.float() - self.centre).softmax(-1).double().numpy()

    def _inputs(
        self, readings: Sequence[Reading], ratings: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """Scaled so that with few labels the penalty leaves the rating to decide."""
        rating, features = standardise_rating(ratings), np.stack([r.features for r in readings])
        marks = [[skill in reading.skills for skill in self.skills] for reading in readings]
        return np.column_stack([6 * rating, rating**2, features / 2, 3 * scores, marks])


def common_skills(readings: Sequence[Reading]) -> list[str]:
    counts = Counter(skill for reading in readings for skill in sorted(reading.skills))
    return [skill for skill, count in counts.most_common(_MOST_SKILLS) if count >= _FEWEST_A_SKILL]


def paired_folds(labels: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """Splits rows that hold each problem twice, and keeps a problem's two rows together."""
    splits = StratifiedKFold(FEWEST_A_LEVEL, shuffle=True, random_state=0).split(labels, labels)
    return [tuple(np.append(rows, rows + len(labels)) for rows in split) for split in splits]
