"""The Bernoulli likelihood-ratio test for a change in one arm's mean.

Split an arm's n readings after the first c. With the averages a before the split, b after
it and m over all, the evidence for a change there is c·kl(a, m) + (n − c)·kl(b, m). The
test fires if some split's evidence reaches ln(n^(3/2)/δ) (Besson et al. 2022, Section 3).

They let the test try only some splits. Ours are dense near the present and sparse in the
past, so that a reading costs O(ln n) and the memory is fixed. A split's *level* is how
often 2 divides the number of looks so far, and each level keeps its latest `resolution`.
"""

from math import log
from typing import Any

import numpy as np

from .._engine.numerics import State, fill, kernel, refuse_unless_in_range
from ._divergence import kl

PRIVATE = ("resolution", "looks", "levels", "split_n", "split_sum", "as_left")
_CHANGED = (
    "A kernel has changed an arm's `n`, which the test for a change compares with its "
    "earlier values: restart the arm as the API says, or keep arrays of your own."
)
_LEVELS = 48  # enough for 2⁴⁸ looks at one arm


def setup(arms: int, threshold: float, resolution: int) -> dict[str, Any]:
    """`n`, `sum` and `mean` are of an arm's readings since its last change."""
    return {
        "threshold": threshold,
        "resolution": resolution,
        "n": np.zeros(arms),
        "sum": np.zeros(arms),
        "mean": np.zeros(arms),
        "looks": np.zeros(arms, np.int64),  # ever
        "levels": np.zeros(arms, np.int64),  # in use
        "split_n": np.zeros((arms, _LEVELS * resolution)),  # n and sum at each split
        "split_sum": np.zeros((arms, _LEVELS * resolution)),
        "as_left": np.zeros(arms),  # n, as these kernels last left it
    }


@kernel
def add(s: State, arm: int, reward: float) -> None:
    """Take in a reading, and keep the split that stands just before it."""
    refuse_unless_in_range(s, reward)
    _notice_restart(s, arm)
    odd, level = s.looks[arm], 0
    if odd:
        while odd % 2 == 0:
            odd //= 2
            level += 1
        place = level * s.resolution + odd // 2 % s.resolution
        s.split_n[arm, place] = s.n[arm]
        s.split_sum[arm, place] = s.sum[arm]
        s.levels[arm] = max(s.levels[arm], level + 1)
    s.looks[arm] += 1
    s.n[arm] += 1
    s.sum[arm] += reward
    s.mean[arm] = s.sum[arm] / s.n[arm]
    s.as_left[arm] = s.n[arm]


@kernel
def best_split(s: State, arm: int, delta: float) -> int:
    """The place of the split with the most evidence, or −1 if the test does not fire."""
    n, total, m = s.n[arm], s.sum[arm], s.mean[arm]
    most = s.threshold * (1.5 * log(n) - log(delta))
    best = -1
    for place in range(s.levels[arm] * s.resolution):
        c, before = s.split_n[arm, place], s.split_sum[arm, place]
        # kl(a, m) ≤ (a − m)²/(m(1 − m)) rules out most splits with no logarithm.
        if c > 0 and n * (before - c * m) ** 2 > most * c * (n - c) * m * (1 - m):
            evidence = c * kl(before / c, m) + (n - c) * kl((total - before) / (n - c), m)
            if evidence >= most:
                most, best = evidence, place
    return best


@kernel
def forget(s: State, arm: int, n: float, total: float) -> None:
    """Drop an arm's first `n` readings, whose sum is `total`."""
    _notice_restart(s, arm)
    for place in range(s.levels[arm] * s.resolution):
        s.split_n[arm, place] -= n
        s.split_sum[arm, place] -= total
    s.n[arm] -= n
    s.sum[arm] -= total
    s.mean[arm] = s.sum[arm] / max(s.n[arm], 1.0)
    s.as_left[arm] = s.n[arm]


@kernel
def _notice_restart(s: State, arm: int) -> None:
    """If a subclass has cleared an arm's readings, its splits go with them."""
    if s.looks[arm] and s.n[arm] != s.as_left[arm]:
        if s.n[arm]:
            raise ValueError(_CHANGED)
        fill(s.split_n[arm], 0.0)
