"""The estimator in service: C-BERT blended with the plain model, calibrated, and stored."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from difficulty import STARTER_FILE
from difficulty.calibration import Calibration, on_scale
from difficulty.cbert import CBert, CBertConfig
from difficulty.cbert_training import run_cbert
from difficulty.encoders import EncoderSource
from difficulty.explanations import Familiarity, reasons
from difficulty.features import FEATURE_COUNT, TAGS, Reading, read
from difficulty.levels import LevelModel
from difficulty.plain import PlainModel
from difficulty.problems import LEVELS, Estimate, Problem, Progress, no_progress
from difficulty.quantiles import HIGH, LOW, level_chances
from difficulty.upgrades import upgrade

FORMAT = 5
LIKELY_TAG = 0.4
_UNFAMILIAR_WIDENING = 1.5  # a judgement: no unfamiliar problems with ratings were to be had
_CHUNK = 128


def case_of(with_cbert: bool, with_solution: bool) -> str:
    """Each case has its own blend and range."""
    return f"{'blend' if with_cbert else 'plain'}/{'solution' if with_solution else 'statement'}"


class Guesses(NamedTuple):
    ratings: np.ndarray  # (problems, models): the plain model's, then C-BERT's
    offsets: np.ndarray  # (problems, quantiles)
    tags: np.ndarray  # (problems, tags), chances


@dataclass
class Estimator:
    """Until `load_encoders` succeeds, the plain model estimates alone."""

    plain: PlainModel
    cbert_config: CBertConfig
    cbert_weights: dict[str, Tensor]
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    familiarity: Familiarity = field(default_factory=Familiarity)
    # What a course adds: a linear correction over `correction_inputs`, and its own levels.
    correction: np.ndarray = field(default_factory=lambda: np.zeros(FEATURE_COUNT + 2))
    level_model: LevelModel | None = None
    cbert: CBert | None = None

    @classmethod
    def starter(cls) -> Estimator:
        return cls.from_bytes(STARTER_FILE.read_bytes())

    def load_encoders(self, source: EncoderSource, device: str = "cpu") -> None:
        """Raises `EncodersUnavailableError`, leaving the estimator usable."""
        cbert = CBert(self.cbert_config, source)
        cbert.load_state_dict(cbert.state_dict() | self.cbert_weights)
        self.cbert = cbert.to(device).eval()

    def guesses(self, readings: Sequence[Reading]) -> Guesses:
        plain, offsets = self.plain.rate(readings)
        if not self.cbert:
            return Guesses(plain[:, None], offsets, np.zeros((len(readings), len(TAGS))))
        ratings, tags = run_cbert(self.cbert, readings)
        return Guesses(np.column_stack([plain, ratings]), offsets, tags)

    def calibration(self, reading: Reading) -> Calibration:
        return self.calibrations[case_of(self.cbert is not None, bool(reading.code))]

    def blend(self, readings: Sequence[Reading], guesses: np.ndarray) -> np.ndarray:
        """Ratings before a course's correction."""
        pairs = zip(readings, guesses, strict=True)
        return np.array([self.calibration(reading).blend(own) for reading, own in pairs])

    def correction_inputs(self, readings: Sequence[Reading], blended: np.ndarray) -> np.ndarray:
        features = np.stack([reading.features for reading in readings])
        mean, spread = (a[:FEATURE_COUNT].numpy() for a in (self.plain.mean, self.plain.spread))
        # Scaled so that a ridge moves the overall shift and slope long before any one feature.
        return np.column_stack(
            [np.full(len(blended), 10), (blended - 1800) / 100, (features - mean) / spread / 3]
        )

    def estimate(
        self,
        problems: Sequence[Problem],
        levels: Sequence[str] = LEVELS,
        progress: Progress = no_progress,
    ) -> list[Estimate]:
        """`levels` run from easiest to hardest; unless learned, they share the scale evenly."""
        estimates: list[Estimate] = []
        for start in range(0, len(problems), _CHUNK):
            progress("Estimating", start, len(problems))
            estimates += self._estimate(problems[start : start + _CHUNK], list(levels))
        return estimates

    def _estimate(self, problems: Sequence[Problem], levels: list[str]) -> Iterator[Estimate]:
        readings = [read(problem) for problem in problems]
        guesses, offsets, tags = self.guesses(readings)
        blended = self.blend(readings, guesses)
        ratings = blended + self.correction_inputs(readings, blended) @ self.correction
        learned = None
        if self.level_model and self.level_model.names == levels:
            learned = self.level_model.chances(readings, blended)
        rarity, why = self.plain.lexical.wording_rarity(readings), reasons(self.plain, readings)
        for row, (problem, reading) in enumerate(zip(problems, readings, strict=True)):
            rating = on_scale(ratings[row])
            caution = self.familiarity.caution(problem, reading, rarity[row])
            stretch = self.calibration(reading).stretch(rating)
            quantiles = rating + offsets[row] * stretch * (_UNFAMILIAR_WIDENING if caution else 1)
            chances = level_chances(quantiles, len(levels)) if learned is None else learned[row]
            yield Estimate(
                rating,
                on_scale(quantiles[LOW]),
                on_scale(quantiles[HIGH]),
                dict(zip(levels, chances.tolist(), strict=True)),
                tuple(TAGS[tag] for tag in np.argsort(-tags[row]) if tags[row, tag] >= LIKELY_TAG),
                why[row],
                caution,
            )

    def to_bytes(self) -> bytes:
        header = {
            "format": FORMAT,
            "cbert": asdict(self.cbert_config),
            "calibrations": {case: asdict(value) for case, value in self.calibrations.items()},
            "familiarity": asdict(self.familiarity),
            "correction": self.correction.tolist(),
            "levels": self.level_model and self.level_model.names,
            "skills": self.level_model.skills if self.level_model else [],
        }
        parts = {"plain": self.plain.state_dict(), "cbert": self.cbert_weights}
        parts["levels"] = self.level_model.state_dict() if self.level_model else {}
        tensors = {
            f"{part}/{name}": _compact(value)
            for part, weights in parts.items()
            for name, value in weights.items()
        }
        tensors["header"] = torch.tensor(list(json.dumps(header).encode()), dtype=torch.uint8)
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> Estimator:
        tensors = safetensors.torch.load(data)
        header = json.loads(tensors.pop("header").numpy().tobytes())
        if header["format"] > FORMAT:
            raise ValueError(f"its format, {header['format']}, is from a later release")
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for path, value in tensors.items():
            part, name = path.split("/")
            parts[part][name] = value
        upgrade(header, parts)
        plain = PlainModel().eval()
        plain.load_state_dict(parts["plain"])
        if level_model := header["levels"] and LevelModel(header["levels"], header["skills"]):
            level_model.load_state_dict(parts["levels"])
        return cls(
            plain,
            CBertConfig(**header["cbert"]),
            parts["cbert"],
            {case: Calibration(**value) for case, value in header["calibrations"].items()},
            Familiarity(**header["familiarity"]),
            np.array(header["correction"]),
            level_model,
        )


def _compact(value: Tensor) -> Tensor:
    kind = torch.float16 if value.is_floating_point() else torch.int32
    return value.to("cpu", kind, copy=True).contiguous()
