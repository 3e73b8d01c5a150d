"""Estimates a problem's difficulty from its statement and a solution.

`difficulty.estimator.Estimator` is the way in. `difficulty.problems` does not import torch.
"""

from importlib import resources

STARTER_FILE = resources.files("difficulty") / "starter.safetensors"
