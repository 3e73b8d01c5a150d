"""Difficulty estimates on the reported fold, beside their peers. Takes the problem sets' folder.

`starter` scores the shipped weights. The other tables train C-BERT again, and resume if stopped.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.metrics import f1_score

from benchmarks import problem_sets, tables
from benchmarks.peers.bert_plus import BertPlus
from benchmarks.peers.difficulty_trees import Answers, lightgbm_tfidf, xgboost
from benchmarks.problem_sets import ProblemSet
from benchmarks.starter_difficulty import shipped, trained
from difficulty.calibration import Calibration, on_scale
from difficulty.cbert import PRESETS, CBert
from difficulty.cbert_training import run_cbert
from difficulty.estimator import Estimator
from difficulty.features import tag_of
from difficulty.plain import PlainModel
from difficulty.problems import LEVELS, Estimate
from difficulty.quantiles import NORMAL, level_chances
from difficulty.training import adapt_levels, assemble

_COLUMNS = ("Model", "AUC", "Accuracy", "Macro-F1", "Rating error", "Range covers")
# A short training on Codeforces alone: the full one takes over half an hour for each row.
_SHORT = replace(PRESETS["default"], epochs=1)


def _report(name: str, test: ProblemSet, answers: Answers, covers: str = "") -> None:
    labels, group, chosen = test.labels, np.arange(len(test.key)), answers.chances.argmax(1)
    aucs = [tables.weighted_auc(labels == k, own) for k, own in enumerate(answers.chances.T)]
    error = ""
    if answers.ratings is not None:
        errors = np.abs(answers.ratings - test.rating)
        error = tables.with_interval(lambda weights: errors @ weights / weights.sum(), group, 0)
    tables.row(
        name,
        tables.with_interval(lambda w: 100 * float(np.mean([auc(w) for auc in aucs])), group, 1),
        f"{100 * (chosen == labels).mean():.1f}",
        f"{100 * f1_score(labels, chosen, average='macro'):.1f}",
        error,
        covers,
    )


def _report_estimates(name: str, test: ProblemSet, estimates: Sequence[Estimate]) -> None:
    chances = np.array([list(estimate.level_chances.values()) for estimate in estimates])
    rating, low, high = np.array([(e.rating, e.low, e.high) for e in estimates]).T
    if not test.is_rated:
        return _report(name, test, Answers(chances))
    covers = f"{((low <= test.rating) & (test.rating <= high)).mean():.1%}"
    return _report(name, test, Answers(chances, rating), covers)


def _alone(model: CBert, held_out: ProblemSet, test: ProblemSet) -> Answers:
    """C-BERT with no blend, calibrated as the estimator is, with a bell curve for its doubt."""
    known, unknown = (run_cbert(model, part.readings)[0][:, :1] for part in (held_out, test))
    fit = Calibration.fit(known, np.tile(NORMAL, (len(known), 1)), held_out.rating)
    ratings = [on_scale(fit.blend(guess)) for guess in unknown]
    chances = [level_chances(r + fit.stretch(r) * NORMAL, len(LEVELS)) for r in ratings]
    return Answers(np.array(chances), np.array(ratings))


def starter(problems: ProblemSet) -> None:
    own = problems[problems.source == "codeforces"]
    known, test, estimator = own[own.role != "report"], own[own.role == "report"], shipped()
    assert estimator.cbert
    tables.heading(f"Codeforces, {len(test.key):,} problems", *_COLUMNS)
    _report_estimates("Upsolve", test, full := estimator.estimate(list(test.problem)))
    _report_estimates("without encoders", test, Estimator.starter().estimate(list(test.problem)))
    _report("C-BERT alone", test, _alone(estimator.cbert, own[own.role == "calibrate"], test))
    _report("LightGBM + TF-IDF", test, lightgbm_tfidf(known, test))
    _report("XGBoost", test, xgboost(known, test))
    tagged = estimator.estimate([replace(p, solution="") for p in test.problem])
    _report_estimates("Upsolve, statement and tags", test, tagged)
    bare = estimator.estimate([replace(p, solution="", skills=()) for p in test.problem])
    _report_estimates("Upsolve, statement alone", test, bare)
    _report("LightGBM + TF-IDF, statement alone", test, lightgbm_tfidf(known, test, True))

    shift = np.mean([a.rating - b.rating for a, b in zip(bare, full, strict=True)])
    print(f"\nWithout solution and tags the mean estimate moves by {shift:+.0f}.")
    pairs = [
        (set(e.tags), set(map(tag_of, p.skills))) for e, p in zip(full, test.problem, strict=True)
    ]
    right, given, true = np.sum([(len(a & b), len(a), len(b - {None})) for a, b in pairs], axis=0)
    print(f"Likely tags: precision {right / given:.2f}, recall {right / true:.2f}.")
    print(f"Called unfamiliar: {np.mean([bool(e.caution) for e in full]):.1%}.")


def own_levels(problems: ProblemSet) -> None:
    """As a course would: the starter, adapted to the levels of the labelled problems."""
    estimator = shipped()
    # The starter's plain model knows these judges' training problems by heart; a course's would
    # be new to it. So one trained on Codeforces alone stands in.
    estimator.plain = PlainModel()
    estimator.plain.fit(
        *problems[(problems.source == "codeforces") & (problems.role == "train")].rated()
    )
    for source in ("codechef", "leetcode"):
        own = problems[problems.source == source]
        known, test = own[own.role != "report"], own[own.role == "report"]
        adapted = adapt_levels(estimator, list(known.problem), own.level_names, known.labels)
        tables.heading(f"{source}, {len(test.key):,} problems", *_COLUMNS)
        estimates = adapted.estimator.estimate(list(test.problem), own.level_names)
        _report_estimates("Upsolve", test, estimates)
        _report("LightGBM + TF-IDF", test, lightgbm_tfidf(known, test))
        _report("XGBoost", test, xgboost(known, test))


def later(problems: ProblemSet) -> None:
    own = problems[problems.source == "codeforces"]
    known, test = own[own.year <= 2022], own[(own.year > 2022) & (own.role == "report")]
    # The range is set on the latest problems known, as the nearest to those to come.
    is_held_out = (known.year == 2022) & (known.role != "train") | (known.role == "calibrate") & (
        known.year > 2018
    )
    training = known[~is_held_out]
    estimator = assemble(
        trained(CBert, _SHORT, training), training.rated(), known[is_held_out].rated()
    )
    tables.heading(f"Trained up to 2022, tested on {len(test.key):,} later problems", *_COLUMNS)
    _report_estimates("Upsolve", test, estimator.estimate(list(test.problem)))
    _report("LightGBM + TF-IDF", test, lightgbm_tfidf(known, test))


def ablations(problems: ProblemSet) -> None:
    own = problems[problems.source == "codeforces"]
    training, held_out, test = (own[own.role == role] for role in ("train", "calibrate", "report"))
    training = training[np.arange(len(training.key)) % 2 == 0]
    tables.heading(
        f"C-BERT alone, one epoch on {len(training.key):,} Codeforces problems", *_COLUMNS
    )
    for name, kind, config in (
        ("whole", CBert, _SHORT),
        ("no code", CBert, replace(_SHORT, use_code=False)),
        ("no text", CBert, replace(_SHORT, use_text=False)),
        ("no features", CBert, replace(_SHORT, use_features=False)),
        ("no coupling", CBert, replace(_SHORT, use_coupling=False)),
        ("stop words dropped", CBert, replace(_SHORT, keep_stop_words=False)),
        ("BERT+", BertPlus, replace(_SHORT, text_tokens=256, code_tokens=256)),  # 512 at most
        ("pre-trained on solutions first", CBert, replace(_SHORT, pretraining_epochs=1)),
    ):
        _report(name, test, _alone(trained(kind, config, training), held_out, test))


def main() -> None:
    choices = {table.__name__: table for table in (starter, own_levels, later, ablations)}
    parser = tables.arguments(__doc__)
    parser.add_argument("tables", nargs="+", choices=choices)
    options = parser.parse_args()
    problems = problem_sets.load(options.folder)
    for name in options.tables:
        choices[name](problems)


if __name__ == "__main__":
    main()
