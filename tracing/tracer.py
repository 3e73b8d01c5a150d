"""The default model: trains, adapts, is stored, and traces a course."""

import copy
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib import resources

import numpy as np
import safetensors.torch
import torch
from scipy.special import expit

from tracing.course import Course, Problems, Progress, no_progress
from tracing.features import problem_features
from tracing.folds import EVERYONE
from tracing.inputs import Inputs, Vocabulary
from tracing.network import Network, NetworkConfig
from tracing.profiles import skill_shares
from tracing.recalibration import Outcomes, recalibrated
from tracing.scale import Curve, Scale
from tracing.survey import Survey, link
from tracing.timeline import Timeline
from tracing.training import Schedule, read_in_order, train
from tracing.windows import Table, Windows

FORMAT = 1
STARTER_FILE = resources.files("tracing") / "starter.safetensors"
ADAPTING = Schedule(epochs=8, learning_rate=6e-3)


@dataclass(frozen=True)
class Tracer:
    """Several networks from different seeds, whose levels and logits are averaged."""

    networks: list[Network]
    vocabulary: Vocabulary

    @classmethod
    def starter(cls) -> Tracer:
        return cls.from_bytes(STARTER_FILE.read_bytes())

    @classmethod
    def from_scratch(
        cls,
        courses: Sequence[Windows],
        vocabulary: Vocabulary,
        schedule: Schedule,
        config: NetworkConfig = NetworkConfig(),
        seeds: int = 1,
    ) -> Tracer:
        networks = []
        for seed in range(seeds):
            torch.manual_seed(seed)
            network = Network(config, len(vocabulary.problems), len(vocabulary.skills))
            train(network, network.loss, courses, replace(schedule, seed=seed))
            networks.append(network)
        return cls(networks, vocabulary)

    def to(self, device: str) -> Tracer:
        # cuDNN would round the LSTM's products, and figures would depend on the worker's device.
        torch.backends.cudnn.allow_tf32 = False
        return replace(self, networks=[network.to(device) for network in self.networks])

    def adapted(
        self, course: Course, schedule: Schedule = ADAPTING, progress: Progress = no_progress
    ) -> Tracer:
        """A copy trained further on one course, with new vectors for its problems and skills."""
        vocabulary = Vocabulary.of(course)
        networks = [copy.deepcopy(network) for network in self.networks]
        for network in networks:
            network.lstm.flatten_parameters()  # a copy's are scattered, which slows cuDNN
            network.clear_vectors(len(vocabulary.problems), len(vocabulary.skills))
        adapted = Tracer(networks, vocabulary)
        before = adapted.trace(course)
        windows = before.inputs.for_training(anchor=before.ability)
        for seed, network in enumerate(networks):
            torch.manual_seed(seed)

            def report(stage: str, done: int, total: int, seed: int = seed) -> None:
                progress(stage, seed * total + done, len(networks) * total)

            train(network, network.loss, [windows], replace(schedule, seed=seed), report)
        return adapted

    def trace(self, course: Course, survey: Survey | None = None) -> Trace:
        """With the `survey` of a whole class, `course` need only hold the students of interest."""
        return self._read(course, survey) if survey else self._fitted(self._read(course))

    def trace_parts(self, parts: Sequence[Course]) -> Iterator[Trace]:
        """A class too large to trace at once: all are surveyed, and the first stands for all."""
        survey = Survey.of(Timeline(Course.joined(parts))) if len(parts) > 1 else None
        for number, part in enumerate(parts):
            trace = self._read(part, survey) if number else self._fitted(self._read(part, survey))
            survey = trace.survey
            yield trace
            del trace  # before the next is made

    def _read(
        self, course: Course, survey: Survey | None = None, scale: Scale | None = None
    ) -> Trace:
        timeline = Timeline(course)
        return Trace(self, Inputs(timeline, survey or Survey.of(timeline, scale), self.vocabulary))

    def _fitted(self, trace: Trace) -> Trace:
        """Measures the parts of the survey that depend on the tracer's own levels."""
        evidence = trace.inputs.evidence
        evidence.fit_offset_gain(trace.ability)
        if trace.survey.scale is Scale.COURSE:
            evidence.survey = recalibrated(
                trace.survey, trace.timeline.course, self.curve(Scale.COURSE), self._outcomes
            )
        return trace

    def _outcomes(self, course: Course) -> Outcomes:
        trace = self._read(course, scale=Scale.COURSE)
        trace.inputs.evidence.fit_offset_gain(trace.ability)
        trials = trace.timeline.targets(Scale.COURSE)
        problem = trace.timeline.problem[trials.event]
        return Outcomes(*trace.gaps(trials.position, problem), trials.solved)

    def curve(self, scale: Scale) -> Curve:
        slopes = torch.stack([network.log_slopes.exp() for network in self.networks]).mean(0)
        return Curve(*slopes[list(Scale).index(scale)].tolist())

    @torch.inference_mode()
    def problem_vectors(self, problems: Problems, survey: Survey) -> np.ndarray:
        """What makes problems similar: the learned vector, the difficulty and the skill marks."""
        network = self.networks[0]
        # Being little known, or unrated, is nothing that two problems have in common.
        sure = replace(survey, variance=np.zeros_like(survey.variance))
        features = problem_features(sure, EVERYONE, np.arange(len(problems.keys)))
        arrays = (features.astype(np.float32), *self.vocabulary.index(problems))
        device = network.log_slopes.device
        learned = (
            network.embed(*(torch.from_numpy(a.copy()).to(device) for a in arrays)).cpu().numpy()
        )
        learned = learned - learned.sum(0) / max(len(learned), 1)
        learned /= max(np.sqrt((learned**2).sum() / max(len(learned), 1)), 1e-6)
        difficulty = survey.difficulty[EVERYONE]
        return np.column_stack([learned / 2, difficulty / 3, np.sqrt(skill_shares(problems.marks))])

    def to_bytes(self) -> bytes:
        header = {
            "format": FORMAT,
            "config": asdict(self.networks[0].config),
            "networks": len(self.networks),
            "vocabulary": asdict(self.vocabulary),
        }
        weights = torch.nn.ModuleList(self.networks).state_dict()
        tensors = {name: value.cpu().clone() for name, value in weights.items()}
        tensors["header"] = torch.frombuffer(
            bytearray(json.dumps(header), "ascii"), dtype=torch.uint8
        )
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> Tracer:
        tensors = safetensors.torch.load(data)
        header = json.loads(tensors.pop("header").numpy().tobytes())
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']}, and this release reads {FORMAT}")
        config, vocabulary = NetworkConfig(**header["config"]), Vocabulary(**header["vocabulary"])
        sizes = len(vocabulary.problems), len(vocabulary.skills)
        networks = [Network(config, *sizes).eval() for _ in range(header["networks"])]
        torch.nn.ModuleList(networks).load_state_dict(tensors)
        return cls(networks, vocabulary)


class Trace:
    """A tracer's reading of a course. Positions are those of `timeline`."""

    def __init__(self, tracer: Tracer, inputs: Inputs) -> None:
        self._networks, self.inputs = tracer.networks, inputs
        self.timeline = inputs.timeline
        self._curve = tracer.curve(self.survey.scale)

    @property
    def survey(self) -> Survey:
        return self.inputs.survey

    @property
    def curves(self) -> Curve:
        """With slopes for each view."""
        return self._curve.steeper(self.survey.steepness)

    @cached_property
    def ability(self) -> np.ndarray:
        """Overall level at every position, in logits."""
        return self._run(None)[0]

    def p_solve(
        self, position: np.ndarray, problem: np.ndarray, with_offsets: bool = True
    ) -> np.ndarray:
        curve = self.curves.of(self.inputs.evidence.view[position])
        return curve.chance(*self.gaps(position, problem, with_offsets))

    def gaps(
        self, position: np.ndarray, problem: np.ndarray, with_offsets: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """Level minus difficulty, and the variance of that."""
        asked = self.inputs.solve_questions(position, problem)
        difficulty = self.survey.placed[self.inputs.evidence.view[position], problem]
        level = self.ability[position] + with_offsets * asked["offset"]
        return level - difficulty, asked["variance"]

    def p_accept(self, position: np.ndarray, problem: np.ndarray) -> np.ndarray:
        self.ability, logits = self._run(self.inputs.accept_questions(position, problem))
        return expit(logits)

    def surprises(self) -> np.ndarray:
        """Per problem, how much worse it went than expected, and the information in that."""
        timeline, survey = self.timeline, self.survey
        trials, size = timeline.trials(survey.scale), len(timeline.course.problems.keys)
        problem, (slope, bias) = (
            timeline.problem[trials.event],
            link(survey.scale, trials.was_offered),
        )
        chance = expit(
            slope * (self.ability[trials.position] - survey.difficulty[EVERYONE, problem]) + bias
        )
        chance[trials.was_offered] = self.p_solve(trials.position, problem)[trials.was_offered]
        for rows in (trials.was_offered, ~trials.was_offered):
            # Only a difference from the class's other problems counts.
            chance[rows] += (trials.solved - chance)[rows].sum() / max(rows.sum(), 1)
        chance = chance.clip(0.02, 0.98)
        sums = slope * (chance - trials.solved), slope**2 * chance * (1 - chance)
        return np.array([np.bincount(problem, values, size) for values in sums], float)

    @torch.inference_mode()
    def _run(self, asked: Table | None) -> tuple[np.ndarray, np.ndarray]:
        windows = self.inputs.windows(**({"asked": asked} if asked else {}))
        # Padding is at position -1, and lands in the spare last entry.
        ability = np.zeros(self.timeline.is_read.sum() + 1)
        logits = np.zeros(len(asked["position"]) if asked else 0)
        for network in self._networks:
            for batch in read_in_order(network, windows):
                levels, form = network.assess(batch)
                ability[batch.events["position"].cpu().numpy()] += levels.cpu().numpy()
                if asked:
                    rows = batch.questions["asked"]
                    answers = network.accept_logits(levels, form, rows)
                    logits[rows["row"].cpu().numpy()] += answers.cpu().numpy()
        read = self.timeline.is_read
        steady = _never_contrary(ability[:-1] / len(self._networks), self.timeline.direction[read])
        return steady[self.inputs.step], logits / len(self._networks)


def misfit(surprises: np.ndarray) -> np.ndarray:
    """How much harder than its difficulty each problem proved, or 0 if chance explains it."""
    surprise, information = surprises[0], surprises[1] + 0.2
    return np.where(np.abs(surprise) > 3 * np.sqrt(information), surprise / information, 0)


def _never_contrary(ability: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """An accepted submission never lowers the level, and a failed one never raises it."""
    levels, last = [], 0.0
    for level, way in zip(ability.tolist(), direction.tolist(), strict=True):
        if (level - last) * way >= 0:
            last = level
        levels.append(last)
    return np.array(levels)
