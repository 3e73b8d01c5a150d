"""What the time taken to solve a problem in a live round says of a student's ability.

The logarithm of the time rises with difficulty and falls with ability, at rates measured on
Codeforces rounds. A class has its own pace, which takes up the format of its rounds.
"""

import numpy as np

USUAL_PACE = 3.85
PRECISION = 0.1  # of the ability that one solve implies; an even trial has 0.25
LARGEST_SURPRISE = 8.0
_PER_DIFFICULTY, _PER_ABILITY = 0.38, 0.2


def pace_of(minutes: np.ndarray, difficulty: np.ndarray, ability: np.ndarray | float) -> np.ndarray:
    return np.log(minutes + 3) - _PER_DIFFICULTY * difficulty + _PER_ABILITY * ability


def implied_ability(minutes: np.ndarray, difficulty: np.ndarray, pace: np.ndarray) -> np.ndarray:
    return (pace - pace_of(minutes, difficulty, 0)) / _PER_ABILITY
