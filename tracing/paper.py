"""DKTENN as Huang and Shi give it, for comparison. docs/models.md says why it is not in service.

Shapes: B windows, T attempts, Q questions, K skills, E projected width.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tracing.course import Course
from tracing.timeline import Kind, Timeline
from tracing.training import Schedule, read_in_order, train
from tracing.windows import Batch, Windows


@dataclass(frozen=True)
class PaperConfig:
    hidden: int = 128
    projection: int = 64
    dropout: float = 0.2
    # Yeung and Yeung's (2018) terms: the current attempt, and the L1 and L2 size of each change.
    reconstruction: float = 0.1
    waviness_l1: float = 0.003
    waviness_l2: float = 3.0
    embed_problems: bool = True  # without it: the paper's DKTFNN ablation
    assessing: Schedule = Schedule(epochs=4, learning_rate=6e-3, weight_decay=0)
    predicting: Schedule = Schedule(epochs=4, learning_rate=6e-3, weight_decay=0)


class PaperNetwork(nn.Module):
    marks: Tensor

    def __init__(self, marks: np.ndarray, config: PaperConfig) -> None:
        super().__init__()
        self.config = config
        skills = marks.shape[1]
        self.register_buffer("marks", torch.tensor(marks, dtype=torch.float32))
        self.lstm = nn.LSTM(2 * skills, config.hidden, batch_first=True)
        self.to_mastery = nn.Sequential(
            nn.Dropout(config.dropout), nn.Linear(config.hidden, skills)
        )
        self.vectors = nn.Parameter(0.1 * self.marks + 0.1)  # (problems, K)
        self.project_student = nn.Linear(skills, config.projection, bias=False)
        self.project_problem = nn.Linear(skills, config.projection, bias=False)
        self.predict = nn.Sequential(
            nn.Linear(2 * (config.projection if config.embed_problems else skills), config.hidden),
            nn.Sigmoid(),
            nn.Dropout(config.dropout),
            nn.Linear(config.hidden, 2),
        )

    def assess(self, batch: Batch) -> Tensor:
        """Logits of mastery y after each attempt, (B, T, K)."""
        q = self.marks[batch.events["problem"]] * batch.events["is_attempt"][..., None]
        x = torch.cat([q, q * batch.events["accepted"][..., None]], -1)
        return self.to_mastery(batch.read_with(self.lstm, x))

    def forward(self, batch: Batch) -> Tensor:
        """Logits of failure and success for each question, (Q, 2)."""
        asked = batch.questions["next"]
        with torch.no_grad():
            y = self.assess(batch).flatten(0, 1)[asked["slot"]].sigmoid()
        if not self.config.embed_problems:
            return self.predict(torch.cat([y, self.marks[asked["problem"]]], -1))
        u = functional.normalize(self.project_student(y), eps=1e-8)
        v = functional.normalize(self.project_problem(self.vectors[asked["problem"]]), eps=1e-8)
        return self.predict(torch.cat([u, v], -1))

    def assessment_loss(self, batch: Batch) -> Tensor:
        logits, events, asked = self.assess(batch), batch.events, batch.questions["next"]
        is_real = (events["position"] >= 0) & events["is_attempt"]
        change = logits.sigmoid().diff(dim=1)[is_real[:, 1:]]
        return (
            self._on_skills(
                logits.flatten(0, 1)[asked["slot"]], asked["problem"], asked["accepted"]
            )
            + self.config.reconstruction
            * self._on_skills(
                logits[is_real], events["problem"][is_real], events["accepted"][is_real]
            )
            + self.config.waviness_l1 * change.abs().mean(-1).sum()
            + self.config.waviness_l2 * change.square().mean(-1).sum()
        ) / is_real.numel()

    def prediction_loss(self, batch: Batch) -> Tensor:
        outcomes = batch.questions["next"]["accepted"].long()
        loss = functional.cross_entropy(self(batch), outcomes, reduction="sum")
        return loss / batch.events["position"].numel()

    def _on_skills(self, logits: Tensor, problem: Tensor, accepted: Tensor) -> Tensor:
        weights = functional.normalize(self.marks[problem], p=1)
        outcomes = accepted[:, None].expand_as(logits).float()
        return functional.binary_cross_entropy_with_logits(
            logits, outcomes, weights, reduction="sum"
        )


def fit_paper(course: Course, config: PaperConfig = PaperConfig()) -> PaperNetwork:
    torch.manual_seed(0)
    network, windows = PaperNetwork(course.problems.marks, config), _windows(course)[1]
    train(network, network.assessment_loss, [windows], config.assessing)
    train(network, network.prediction_loss, [windows], config.predicting)
    return network


@torch.inference_mode()
def trace_paper(network: PaperNetwork, course: Course) -> tuple[np.ndarray, np.ndarray]:
    """The chance given to each of `course.submissions`, and final mastery (students, K)."""
    timeline, windows = _windows(course)
    chances = np.zeros(len(course.submissions))
    mastery = np.zeros((len(course.students), network.marks.shape[1]))
    for batch in read_in_order(network, windows):
        rows = timeline.row[timeline.submissions[batch.questions["next"]["row"].numpy()]]
        chances[rows] = network(batch).softmax(-1)[:, 1].numpy()
    for batch in read_in_order(network, windows):
        position = batch.events["position"].numpy()
        is_last = np.isin(position, timeline.ends)
        mastery[timeline.student[position[is_last]]] = (
            network.assess(batch).sigmoid().numpy()[is_last]
        )
    return chances, mastery


def _windows(course: Course) -> tuple[Timeline, Windows]:
    timeline = Timeline(Course(course.students, course.problems, course.submissions))
    attempts = {"problem": timeline.problem, "accepted": timeline.success}
    asked = {name: column[timeline.submissions] for name, column in attempts.items()}
    events = attempts | {"is_attempt": timeline.kind == Kind.SUBMISSION}
    return timeline, Windows(
        timeline.starts, events, next=asked | {"position": timeline.submissions - 1}
    )
