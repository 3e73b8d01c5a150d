"""The estimator in service: C-BERT blended with the plain model, calibrated, and stored."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from importlib import resources

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from difficulty.calibration import Calibration
from difficulty.cbert import CBert, CBertConfig
from difficulty.cbert_training import run_cbert
from difficulty.encoders import EncoderSource
from difficulty.features import FEATURE_COUNT, Reading, read
from difficulty.plain import PlainModel
from difficulty.problems import Estimate, Problem, Progress, no_progress

FORMAT = 1
STARTER_FILE = resources.files("difficulty") / "starter.safetensors"
_CHUNK = 256


def case_of(with_cbert: bool, with_solution: bool) -> str:
    """Each case has its own blend and range."""
    return f"{'blend' if with_cbert else 'plain'}/{'solution' if with_solution else 'statement'}"


@dataclass
class Estimator:
    """Until `load_encoders` succeeds, the plain model estimates alone."""

    plain: PlainModel
    cbert_config: CBertConfig
    cbert_weights: dict[str, Tensor]
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    # A course's own linear correction, over `correction_inputs`.
    correction: np.ndarray = field(default_factory=lambda: np.zeros(FEATURE_COUNT + 2))
    cbert: CBert | None = None

    @classmethod
    def starter(cls) -> "Estimator":
        return cls.from_bytes(STARTER_FILE.read_bytes())

    def load_encoders(self, source: EncoderSource, device: str = "cpu") -> None:
        """Raises `EncodersUnavailableError`, leaving the estimator usable."""
        cbert = CBert(self.cbert_config, source)
        cbert.load_state_dict(cbert.state_dict() | self.cbert_weights)
        self.cbert = cbert.to(device).eval()

    def guesses(self, readings: Sequence[Reading]) -> np.ndarray:
        """(problems, models): the plain model's rating, then C-BERT's."""
        columns = [self.plain.rate(readings)]
        if self.cbert:
            columns.append(run_cbert(self.cbert, readings)[0])
        return np.column_stack(columns)

    def calibration(self, reading: Reading) -> Calibration:
        return self.calibrations[case_of(self.cbert is not None, bool(reading.code))]

    def blend(self, readings: Sequence[Reading]) -> np.ndarray:
        """Ratings before a course's correction."""
        pairs = zip(readings, self.guesses(readings), strict=True)
        return np.array([self.calibration(reading).blend(guesses) for reading, guesses in pairs])

    def correction_inputs(self, readings: Sequence[Reading], blended: np.ndarray) -> np.ndarray:
        features = np.stack([reading.features for reading in readings])
        mean, spread = (a[:FEATURE_COUNT].numpy() for a in (self.plain.mean, self.plain.spread))
        # Scaled so that a ridge moves the overall shift and slope long before any one feature.
        return np.column_stack(
            [np.full(len(blended), 10), (blended - 1800) / 100, (features - mean) / spread / 3]
        )

    def estimate(
        self, problems: Sequence[Problem], progress: Progress = no_progress
    ) -> list[Estimate]:
        estimates: list[Estimate] = []
        for start in range(0, len(problems), _CHUNK):
            progress("Estimating", start, len(problems))
            readings = [read(problem) for problem in problems[start : start + _CHUNK]]
            ratings = self.blend(readings)
            ratings += self.correction_inputs(readings, ratings) @ self.correction
            pairs = zip(readings, ratings.tolist(), strict=True)
            estimates += [self.calibration(reading).estimate(rating) for reading, rating in pairs]
        return estimates

    def to_bytes(self) -> bytes:
        header = {
            "format": FORMAT,
            "cbert": asdict(self.cbert_config),
            "calibrations": {case: asdict(value) for case, value in self.calibrations.items()},
            "correction": self.correction.tolist(),
        }
        parts = {"plain": self.plain.state_dict(), "cbert": self.cbert_weights}
        tensors = {
            f"{part}/{name}": value.to("cpu", torch.float16, copy=True)
            for part, weights in parts.items()
            for name, value in weights.items()
        }
        tensors["header"] = torch.tensor(list(json.dumps(header).encode()), dtype=torch.uint8)
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Estimator":
        tensors = safetensors.torch.load(data)
        header = json.loads(tensors.pop("header").numpy().tobytes())
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']}, and this release reads {FORMAT}")
        parts: dict[str, dict[str, Tensor]] = {"plain": {}, "cbert": {}}
        for path, value in tensors.items():
            part, name = path.split("/")
            parts[part][name] = value
        plain = PlainModel().eval()
        plain.load_state_dict(parts["plain"])
        calibrations = {
            case: Calibration(**value) for case, value in header["calibrations"].items()
        }
        config = CBertConfig(**header["cbert"])
        return cls(plain, config, parts["cbert"], calibrations, np.array(header["correction"]))
