"""The default model: trains, adapts, is stored, and traces a course."""

import copy
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib import resources
from itertools import pairwise

import numpy as np
import safetensors.torch
import torch
from scipy.special import expit

from tracing.course import Course, Problems, Progress, no_progress
from tracing.features import problem_features
from tracing.inputs import Inputs, Vocabulary
from tracing.network import Network, NetworkConfig
from tracing.profiles import History, Profile, skill_shares
from tracing.scale import Scale, solve_logit
from tracing.survey import EVERYONE, Survey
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
    def starter(cls) -> "Tracer":
        return cls.from_bytes(STARTER_FILE.read_bytes())

    @classmethod
    def from_scratch(
        cls,
        courses: Sequence[Windows],
        vocabulary: Vocabulary,
        schedule: Schedule,
        config: NetworkConfig = NetworkConfig(),
        seeds: int = 1,
    ) -> "Tracer":
        networks = []
        for seed in range(seeds):
            torch.manual_seed(seed)
            network = Network(config, len(vocabulary.problems), len(vocabulary.skills))
            train(network, network.loss, courses, replace(schedule, seed=seed))
            networks.append(network)
        return cls(networks, vocabulary)

    def to(self, device: str) -> "Tracer":
        return replace(self, networks=[network.to(device) for network in self.networks])

    def adapted(
        self, course: Course, schedule: Schedule = ADAPTING, progress: Progress = no_progress
    ) -> "Tracer":
        """A copy trained further on one course, with new vectors for its problems and skills."""
        vocabulary = Vocabulary.of(course)
        networks = [copy.deepcopy(network) for network in self.networks]
        for network in networks:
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

    def trace(self, course: Course, survey: Survey | None = None) -> "Trace":
        """With the `survey` of a whole class, `course` need only hold the students of interest."""
        timeline = Timeline(course)
        trace = Trace(self, Inputs(timeline, survey or Survey.of(timeline), self.vocabulary))
        if survey is None:
            trace.inputs.evidence.fit_offset_gain(trace.ability)
        return trace

    def slope(self, scale: Scale) -> float:
        index = list(Scale).index(scale)
        return float(np.mean([network.log_slopes[index].exp().item() for network in self.networks]))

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
    def from_bytes(cls, data: bytes) -> "Tracer":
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
        self.slope = tracer.slope(self.survey.scale)

    @property
    def survey(self) -> Survey:
        return self.inputs.survey

    @cached_property
    def ability(self) -> np.ndarray:
        """Overall level at every position, in logits."""
        return self._run(None)[0]

    def p_solve(
        self, position: np.ndarray, problem: np.ndarray, with_offsets: bool = True
    ) -> np.ndarray:
        asked = self.inputs.solve_questions(position, problem)
        gap = self.ability[position] + with_offsets * asked["offset"] - asked["difficulty"]
        return expit(solve_logit(gap, asked["variance"], self.slope))

    def p_accept(self, position: np.ndarray, problem: np.ndarray) -> np.ndarray:
        self.ability, logits = self._run(self.inputs.accept_questions(position, problem))
        return expit(logits)

    def profiles(self) -> list[Profile]:
        timeline, evidence = self.timeline, self.inputs.evidence
        shape = len(timeline.ends), len(timeline.course.problems.skills)
        student, skill = (index.ravel() for index in np.indices(shape))
        offsets, variances = (
            a.reshape(shape) for a in evidence.skill_offsets(timeline.ends[student], skill)
        )
        attempts = np.flatnonzero(timeline.is_try & (timeline.earlier_tries == 0))
        row, skill = evidence.skills_of(timeline.problem[attempts])
        by_skill = np.bincount(evidence.skill_group(attempts[row], skill), minlength=offsets.size)
        overall = np.bincount(timeline.student[attempts], minlength=shape[0])
        now = (self.ability[timeline.ends], evidence.variance[timeline.ends], overall)
        columns = (
            *(column.tolist() for column in now),
            offsets,
            variances,
            by_skill.reshape(shape),
        )
        return [Profile(*values) for values in zip(*columns, strict=True)]

    def histories(self, most: int) -> list[History]:
        """Each student's levels at up to `most` evenly spaced events, ending with their latest."""
        timeline, evidence = self.timeline, self.inputs.evidence
        lengths = timeline.ends - timeline.starts
        steps = np.ceil(lengths[:, None] * np.arange(1, most + 1) / most).astype(int)
        position = np.unique((timeline.starts[:, None] + steps)[steps > 0])
        shape = len(position), len(timeline.course.problems.skills)
        row, skill = (index.ravel() for index in np.indices(shape))
        offsets, variances = evidence.skill_offsets(position[row], skill)
        offsets = np.where(variances < evidence.offset_prior * 0.9999, offsets, np.nan).reshape(
            shape
        )
        levels = self.ability[position, None] + np.pad(offsets, ((0, 0), (1, 0)))
        student = timeline.student[position]
        columns = (
            timeline.time[position],
            position - timeline.starts[student],
            levels.astype(np.float16),
        )
        bounds = np.searchsorted(student, np.arange(len(lengths) + 1))
        return [History(*(c[start:stop] for c in columns)) for start, stop in pairwise(bounds)]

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


def _never_contrary(ability: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """An accepted submission never lowers the level, and a failed one never raises it."""
    levels, last = [], 0.0
    for level, way in zip(ability.tolist(), direction.tolist(), strict=True):
        if (level - last) * way >= 0:
            last = level
        levels.append(last)
    return np.array(levels)
