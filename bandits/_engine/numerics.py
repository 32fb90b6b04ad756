"""What kernels are built from: sums, and an exp and log that vectorise."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import (
    bits,
    from_bits,
    kernel,
    only_with,
    scalar_kernel,
    strict_kernel,
    vector_max,
    vector_min,
)

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Stream = NDArray[np.uint64]  # one counter, advanced by every draw
State = Any  # what `setup` returned, with its keys as attributes


@kernel
def total(x: Floats) -> float:
    result = 0.0
    for j in range(x.size):
        result += x[j]
    return result


@kernel
def dot(x: Floats, y: Floats) -> float:
    result = 0.0
    for j in range(x.size):
        result += x[j] * y[j]
    return result


@kernel
def smallest(x: Floats) -> float:
    result = math.inf
    for j in range(x.size):
        result = vector_min(result, x[j])
    return result


@kernel
def largest(x: Floats) -> float:
    result = -math.inf
    for j in range(x.size):
        result = vector_max(result, x[j])
    return result


@kernel
def half_norm(p: Floats) -> float:
    """N(p) = (Σ √p_j)², between 1 and k."""
    result = 0.0
    for j in range(p.size):
        result += math.sqrt(p[j])
    return result * result


@kernel
def copy(source: Any, target: Any) -> None:
    for j in range(source.size):
        target[j] = source[j]


@kernel
def fill(x: Floats, value: float) -> None:
    for j in range(x.size):
        x[j] = value


@only_with("_users_looks")
def _is_batch(s: State, size: float) -> bool:
    """Whether a subclass has gathered the readings of several rounds. Then each counts."""
    return size > s._users_looks


@strict_kernel
def is_first_look(s: State, seen: Ints, n: int) -> bool:
    """Whether arm ``seen[n]`` comes no earlier in `seen`.

    An arm has one reward a round, however often it is seen, so a learner that counts its
    looks must count one.
    """
    if _is_batch(s, seen.size):
        return True
    for earlier in range(n - 1, -1, -1):  # noqa: SIM110 - numba has no `all` of a generator
        if seen[earlier] == seen[n]:
            return False
    return True


@strict_kernel
def reading(s: State, seen: Ints, rewards: Floats, n: int) -> float:
    """What arm ``seen[n]`` showed at its first look. Noisy readings of it are averaged."""
    if _is_batch(s, seen.size):
        return rewards[n]
    looks = 1
    excess = 0.0
    for later in range(n + 1, seen.size):
        if seen[later] == seen[n]:
            looks += 1
            excess += rewards[later] - rewards[n]
    return rewards[n] + excess / looks


@strict_kernel
def is_users(s: State) -> bool:
    """Whether the policy's class is a user's. It is known when compiling, so it is free."""
    return hasattr(s, "_users_looks")


@strict_kernel
def refuse_unless_in_range(s: State, reward: float) -> None:
    """For an `update` that is wrong outside [0, 1], where a subclass may have moved it."""
    if is_users(s) and not 0 <= reward <= 1:
        raise ValueError(
            "A kernel hands its parent's `update` a reward outside [0, 1], which that policy "
            "cannot learn from: rescale the reward."
        )


@strict_kernel  # or a factor of 1/y would become a division for each arm
def scale(x: Floats, factor: float) -> None:
    for j in range(x.size):
        x[j] *= factor


# A call to the C library's exp or log stops a loop from being vectorised, so these two
# are spelt out. tests/bandits/test_numerics.py holds them to a few units in the last place.

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_E = tuple(1 / math.factorial(n) for n in range(13))


@scalar_kernel
def exp(x: float) -> float:
    """e^x with x clamped to ±680, so that the result is positive and can be summed."""
    x = vector_min(vector_max(x, -680.0), 680.0)
    rounded = x * (1 / math.log(2)) + _ROUNDER
    n = rounded - _ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW  # e^x = 2^n e^r with |r| < 0.35
    r2 = r * r
    r4 = r2 * r2
    low = 1 + r + r2 * (_E[2] + r * _E[3])
    middle = _E[4] + r * _E[5] + r2 * (_E[6] + r * _E[7])
    high = _E[8] + r * _E[9] + r2 * (_E[10] + r * _E[11]) + r4 * _E[12]
    return (low + r4 * (middle + r4 * high)) * from_bits((bits(rounded) + 1023) << 52)


@scalar_kernel
def log(x: float) -> float:
    """ln x for a positive, normal x."""
    n = (bits(x) - _ROOT_HALF) >> 52
    m = from_bits(bits(x) - (n << 52))  # x = 2^n m with √½ ≤ m < √2
    y = (m - 1) / (m + 1)  # ln m = 2 artanh y
    y2 = y * y
    y4 = y2 * y2
    y8 = y4 * y4
    low = 2 + y2 * (2 / 3) + y4 * (2 / 5 + y2 * (2 / 7))
    high = 2 / 9 + y2 * (2 / 11) + y4 * (2 / 13 + y2 * (2 / 15))
    series = low + y8 * (high + y8 * (2 / 17 + y2 * (2 / 19)))
    return np.int32(n) * math.log(2) + y * series
