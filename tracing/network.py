"""The default DKTENN: the paper's four parts, with mastery as a level on the difficulty scale.

Assess: an LSTM reads events and corrects the Bayesian ability; a skill's level adds its offset.
Embed: a problem's vector comes from its difficulty and results, and its skills and identity
once a course has been trained on. Predict: `p_solve` from level minus difficulty and nothing
else; `p_accept` from that gap, the problem's vector and the student's current form.
Train: cross-entropy of both, plus Yeung and Yeung's (2018) penalty on a wavering level.

Shapes: B windows, T events, Q questions, H hidden width, E vector width.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from tracing.features import EVENT_FEATURES, PROBLEM_FEATURES, QUESTION_FEATURES
from tracing.scale import Curve, Scale
from tracing.windows import Batch


@dataclass(frozen=True)
class NetworkConfig:
    hidden: int = 64
    vector: int = 16
    head: int = 128
    dropout: float = 0.1
    identity_penalty: float = 100.0
    waver_penalty: float = 0.3


class Network(nn.Module):
    def __init__(self, config: NetworkConfig, problem_count: int, skill_count: int) -> None:
        super().__init__()
        self.config = config
        hidden, vector = config.hidden, config.vector
        self.describe = nn.Linear(PROBLEM_FEATURES, vector)
        self.read = nn.Linear(EVENT_FEATURES + 2 * vector, hidden)
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.correct = nn.Linear(hidden, 1)
        nn.init.zeros_(self.correct.weight)
        self.match = nn.Linear(hidden, vector)
        self.accept = nn.Sequential(
            nn.Linear(hidden + QUESTION_FEATURES + 2 * vector + 2, config.head),
            nn.SiLU(),
            nn.Linear(config.head, config.head // 2),
            nn.SiLU(),
            nn.Linear(config.head // 2, 1),
        )
        # A `Curve` per scale, as logarithms: a harder problem can never come out likelier.
        self.log_slopes = nn.Parameter(torch.zeros(len(Scale), 2))
        self.clear_vectors(problem_count, skill_count)

    def clear_vectors(self, problem_count: int, skill_count: int) -> None:
        # Row 0 of each table stays zero: it stands for whatever training never saw.
        zeros, width = self.log_slopes.new_zeros, self.config.vector
        self.identities = nn.Parameter(zeros(problem_count + 1, width))
        self.skills = nn.Parameter(zeros(skill_count + 1, width))

    def embed(self, features: Tensor, identity: Tensor, skills: Tensor) -> Tensor:
        """`identity` (...) and `skills` (..., most skills) index the tables. Gives (..., E)."""
        own = functional.embedding(identity, self.identities, padding_idx=0)
        shared = functional.embedding_bag(
            skills.flatten(0, -2), self.skills, mode="sum", padding_idx=0
        )
        return self.describe(features[..., :PROBLEM_FEATURES]) + own + shared.view_as(own)

    def assess(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Ability (B, T) and form (B, T, H) after each event."""
        events = batch.events
        vectors = self.embed(events["features"], events["identity"], events["skills"])
        inputs = torch.cat([events["features"], vectors, vectors * events["sign"][..., None]], -1)
        form = batch.read_with(self.lstm, functional.silu(self.read(inputs)))
        return events["ability"] + self.correct(form)[..., 0], form

    def gap(self, ability: Tensor, asked: dict[str, Tensor]) -> Tensor:
        return ability.flatten()[asked["slot"]] + asked["offset"] - asked["difficulty"]  # (Q,)

    def accept_logits(self, ability: Tensor, form: Tensor, asked: dict[str, Tensor]) -> Tensor:
        # Detached: problems that students chose for themselves must not bend the level.
        gap = self.gap(ability, asked).detach()[:, None] / 3
        form = form.flatten(0, 1).index_select(0, asked["slot"])  # (Q, H)
        form = functional.dropout(form, self.config.dropout, self.training)
        vectors = self.embed(asked["features"], asked["identity"], asked["skills"])
        parts = [gap, gap.tanh(), form, asked["features"], vectors, vectors * self.match(form)]
        return gap[:, 0] + self.accept(torch.cat(parts, -1))[:, 0]

    def loss(self, batch: Batch) -> Tensor:
        ability, form = self.assess(batch)
        submissions, trials = batch.questions["submissions"], batch.questions["trials"]
        curve = Curve(*self.log_slopes.exp()[trials["scale"]].T)
        logits = torch.cat([
            self.accept_logits(ability, form, submissions),
            curve.logit(self.gap(ability, trials), trials["variance"]),
        ])  # fmt: skip
        outcomes = torch.cat([submissions["outcome"], trials["outcome"]])
        loss = functional.binary_cross_entropy_with_logits(logits, outcomes, reduction="sum")

        events, config = batch.events, self.config
        is_real = events["position"] >= 0
        loss += config.waver_penalty * (ability.diff().square() * is_real[:, 1:]).sum()
        loss += (events["hold"] * (ability - events["anchor"]).square() * is_real).sum()
        # A Gaussian prior on each problem's own vector, shared out over its submissions.
        own = functional.embedding(submissions["identity"], self.identities, padding_idx=0)
        loss += config.identity_penalty * (own.square().sum(-1) * submissions["share"]).sum()
        return loss / is_real.numel()
