"""Boosted trees for difficulty: the paper's XGBoost baseline, and LightGBM with TF-IDF.

Both get Upsolve's explicit features. LightGBM also gets out-of-fold ridge scores on TF-IDF of the
statement and of the solution as written, without its comments.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from lightgbm import LGBMClassifier, LGBMRegressor
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.problem_sets import ProblemSet

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")


@dataclass(frozen=True)
class Answers:
    chances: np.ndarray  # (problems, levels)
    ratings: np.ndarray | None = None


def xgboost(train: ProblemSet, test: ProblemSet) -> Answers:
    settings = {"n_estimators": 160, "learning_rate": 0.1, "n_jobs": torch.get_num_threads()}
    models = XGBClassifier(**settings), XGBRegressor(**settings)
    return _answers(models, train, _features(train), _features(test))


def lightgbm_tfidf(train: ProblemSet, test: ProblemSet, statement_only: bool = False) -> Answers:
    hidden = ("code", "tags") if statement_only else ()
    inputs = [[_features(part, *hidden)] for part in (train, test)]
    targets = np.eye(len(train.level_names))[train.labels]
    if train.is_rated:
        targets = np.column_stack([targets, train.rating])
    for is_code in (False,) if statement_only else (False, True):
        known, unknown = _tfidf(train, test, is_code)
        ridge = Ridge(1.0, solver="lsqr", tol=1e-3)
        inputs[0].append(cross_val_predict(ridge, known, targets, cv=KFold(5)))
        inputs[1].append(ridge.fit(known, targets).predict(unknown))
    settings: dict[str, Any] = {
        "n_estimators": 300,
        "learning_rate": 0.025,
        "num_leaves": 15,
        "verbose": -1,
    }
    settings |= {"colsample_bytree": 0.5, "n_jobs": torch.get_num_threads()}
    models = LGBMClassifier(**settings), LGBMRegressor(**settings)
    return _answers(models, train, *map(np.column_stack, inputs))


def _features(problems: ProblemSet, *hidden: str) -> np.ndarray:
    return np.stack([reading.without(*hidden).features for reading in problems.readings])


def _tfidf(train: ProblemSet, test: ProblemSet, is_code: bool) -> list[sparse.csr_matrix]:
    def documents(problems: ProblemSet) -> list[str]:
        return [_COMMENT.sub(" ", p.solution) if is_code else p.statement for p in problems.problem]

    words = {"token_pattern": r"\w+|[^\w\s]", "ngram_range": (1, 3 if is_code else 2)}
    vectoriser = TfidfVectorizer(min_df=3, sublinear_tf=True, dtype=np.float32, **words)
    return [vectoriser.fit_transform(documents(train)), vectoriser.transform(documents(test))]


def _answers(models: tuple, train: ProblemSet, known: np.ndarray, unknown: np.ndarray) -> Answers:
    classifier, regressor = models
    return Answers(
        classifier.fit(known, train.labels).predict_proba(unknown),
        regressor.fit(known, train.rating).predict(unknown) if train.is_rated else None,
    )
