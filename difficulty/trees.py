"""Boosted trees held as tensors, so that they are stored with the weights and never pickled."""

import torch
from sklearn.ensemble import GradientBoostingRegressor
from torch import Tensor, nn

_COUNT, _DEPTH, _RATE = 500, 5, 0.03


class BoostedTrees(nn.Module):
    # Each is (trees, nodes). A leaf is its own child, so every walk takes the same steps.
    feature: Tensor
    threshold: Tensor
    left: Tensor
    right: Tensor
    value: Tensor

    def __init__(self) -> None:
        super().__init__()
        shape = _COUNT, 2 ** (_DEPTH + 1)
        for name in ("feature", "left", "right"):
            self.register_buffer(name, torch.zeros(shape, dtype=torch.long))
        for name in ("threshold", "value"):
            self.register_buffer(name, torch.zeros(shape))

    def fit(self, inputs: Tensor, targets: Tensor, weights: Tensor) -> None:
        boosted = GradientBoostingRegressor(
            loss="huber", alpha=0.6, init="zero", learning_rate=_RATE, n_estimators=_COUNT,
            max_depth=_DEPTH, max_features=0.15, subsample=0.5, min_samples_leaf=20, random_state=0,
        ).fit(inputs, targets, weights)  # fmt: skip
        for row, tree in enumerate(member.tree_ for member in boosted.estimators_[:, 0]):
            nodes, is_leaf = torch.arange(tree.node_count), torch.tensor(tree.children_left < 0)
            self.feature[row, nodes] = torch.tensor(tree.feature).clamp(min=0)
            self.threshold[row, nodes] = torch.tensor(tree.threshold).float()
            self.left[row, nodes] = nodes.where(is_leaf, torch.tensor(tree.children_left))
            self.right[row, nodes] = nodes.where(is_leaf, torch.tensor(tree.children_right))
            self.value[row, nodes] = torch.tensor(_RATE * tree.value[:, 0, 0]).float()

    def forward(self, inputs: Tensor) -> Tensor:
        """(problems, inputs) to (problems,)."""
        trees, nodes = torch.arange(_COUNT), torch.zeros(len(inputs), _COUNT, dtype=torch.long)
        for _ in range(_DEPTH):
            at = trees, nodes
            goes_left = inputs.gather(1, self.feature[at]) <= self.threshold[at]
            nodes = self.left[at].where(goes_left, self.right[at])
        return self.value[trees, nodes].sum(1)
