"""Trains the starter estimator, without the fold that the benchmarks report on."""

import hashlib
import sys
from pathlib import Path

import numpy as np
import platformdirs
import torch

from benchmarks import problem_sets
from benchmarks.problem_sets import ProblemSet
from difficulty.cbert import PRESETS, CBert, CBertConfig
from difficulty.cbert_training import fit_cbert
from difficulty.encoders import EncoderSource
from difficulty.estimator import Estimator
from difficulty.training import assemble


def build(folder: Path, preset: str | None) -> Estimator:
    """With no preset the shipped C-BERT stays, and only the rest is trained again."""
    problems = problem_sets.load(folder)
    training = problems[problems.role == "train"]
    held_out = problems[(problems.role == "calibrate") & (problems.source == "codeforces")]
    cbert = trained(CBert, PRESETS[preset], training) if preset else shipped().cbert
    assert cbert
    return assemble(cbert, training.rated(), held_out.rated())


def shipped() -> Estimator:
    estimator = Estimator.starter()
    estimator.load_encoders(EncoderSource())
    return estimator


def trained(kind: type[CBert], config: CBertConfig, problems: ProblemSet) -> CBert:
    """Kept in the user's cache, so that a second run resumes the first or reuses it."""
    readings, ratings, _ = problems.rated()
    run = hashlib.sha256(f"{kind.__name__}{config}".encode())
    run.update(np.column_stack([np.stack([r.features for r in readings]), ratings]).tobytes())
    folder = platformdirs.user_cache_path("upsolve") / "checkpoints" / run.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    model = kind(config, EncoderSource()).to("cuda" if torch.cuda.is_available() else "cpu")
    fit_cbert(model, readings, ratings, _report, folder)
    return model


def _report(stage: str, done: int, total: int) -> None:
    if done % 50 == 0:
        print(f"{stage}: {done} of {total}", file=sys.stderr)
