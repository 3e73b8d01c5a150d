"""What each release stored opens whole in this one.

Each folder of `tests/released` was written by that release, from six simulated students.
"""

import io
import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
import safetensors.torch
import torch

from difficulty.cbert import CBertConfig
from difficulty.encoders import EncoderSource
from difficulty.estimator import Estimator
from difficulty.features import read
from difficulty.problems import Problem

RELEASED = Path(__file__).parents[1] / "released"
each_release = pytest.mark.parametrize("release", sorted(RELEASED.iterdir()), ids=lambda p: p.name)


@each_release
def test_its_backup_restores_with_its_work_and_its_models(installation, release):
    def exported(what):
        return installation.run("export", what, "--course", "demo").stdout

    installation.run("restore", release / "backup.zip")
    assert exported("submissions") == (release / "submissions.csv").read_text()
    then, now = pl.read_csv(release / "mastery.csv"), pl.read_csv(io.StringIO(exported("mastery")))
    assert now.select("student", "skill", "evidence").equals(then["student", "skill", "evidence"])
    assert (now["level"] - then["level"]).abs().max() < 25
    assert len(pl.read_csv(io.StringIO(exported("recommendations")))) > 6
    installation.serve()
    versions = installation.script().get("models/").json()["results"]
    assert [(v["in_service"], v["fault"]) for v in versions] == [(True, "")] * 2


@each_release
def test_its_difficulty_model_gives_the_same_estimates(release):
    with zipfile.ZipFile(release / "backup.zip") as backup:
        estimator = Estimator.from_bytes(backup.read("files/models/1/difficulty-1.safetensors"))
    for then in json.loads((release / "estimates.json").read_text()):
        (now,) = estimator.estimate([Problem(**then["problem"])])
        assert (now.rating, now.low, now.high) == (then["rating"], then["low"], then["high"])
        assert list(now.level_chances.values()) == pytest.approx(then["chances"], abs=1e-3)


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("*/cbert.safetensors")), ids=lambda p: p.parent.name
)
def test_its_encoder_weights_give_the_same_ratings(file):
    """They are kept beside the backups, which would be too large with them."""
    with safetensors.safe_open(file, "pt") as stored:
        then = {name: json.loads(value) for name, value in stored.metadata().items()}
    weights = safetensors.torch.load_file(file)
    estimator = Estimator(Estimator.starter().plain, CBertConfig(**then["config"]), weights)
    estimator.load_encoders(EncoderSource())
    asked = json.loads((file.parent / "estimates.json").read_text())
    now = estimator.cbert([read(Problem(**row["problem"])) for row in asked]).ratings
    torch.testing.assert_close(now, torch.tensor(then["ratings"]), atol=1e-3, rtol=0)
