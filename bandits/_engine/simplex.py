"""Ways to turn scores into a distribution over the arms."""

from math import inf

from .jit import kernel, strict_kernel
from .numerics import Floats, State, copy, exp, is_users, largest, scale, total

_LIGHTEST, _HEAVIEST = 0.5, 1e10  # with Σw in this range, w/Σw cannot underflow
_NO_SCORE = (
    "An arm's score is NaN, so it could never be played: look in the state for 0/0, or "
    "for a parameter of a posterior that is not positive."
)
_NOT_A_NUMBER = (
    "A kernel has made a reward or a weight's exponent NaN or +inf: look for 0/0, a division "
    "by 0 (such as a bonus over a q of 0), or the root or logarithm of a negative number."
)


@kernel
def normalise(x: Floats) -> None:
    scale(x, 1 / total(x))


@strict_kernel
def _refuse_nan_scores(s: State, score: Floats) -> None:
    if is_users(s):
        for x in score:
            if x != x:
                raise ValueError(_NO_SCORE)


@kernel
def follow(s: State, score: Floats, p: Floats) -> None:
    """Spread p evenly over the arms with the best score."""
    _refuse_nan_scores(s, score)
    best = largest(score)
    for j in range(p.size):
        p[j] = score[j] == best
    normalise(p)


@strict_kernel
def refuse_nan(s: State, exponents: Floats) -> None:
    """Our `exp` clamps its argument, and so would turn a user's NaN into a weight."""
    if is_users(s):
        for x in exponents:
            if not x < inf:
                raise ValueError(_NOT_A_NUMBER)


@kernel
def _exponentiate(log_w: Floats, w: Floats) -> float:
    W = 0.0
    for j in range(w.size):
        w[j] = exp(log_w[j])
        W += w[j]
    return W


@kernel
def _recentre(log_w: Floats, w: Floats) -> float:
    """Rescale the weights so that the largest is 1, and return their sum."""
    top = largest(log_w)
    for j in range(w.size):
        log_w[j] -= top
    return _exponentiate(log_w, w)


@kernel
def weights(s: State, room: Floats) -> tuple[Floats, float]:
    """Return w ∝ exp(s.log_w), which is written in `room`, and Σw.

    It is scaled so that no weight overflows or dies. Unless a user's kernel may read
    `log_w`, the scale goes into it, which spares later calls that work.
    """
    refuse_nan(s, s.log_w)
    W = _exponentiate(s.log_w, room)
    if not _LIGHTEST < W < _HEAVIEST:
        shifted = room if is_users(s) else s.log_w
        copy(s.log_w, shifted)
        W = _recentre(shifted, room)
    return room, W


@kernel
def sparse_weights(s: State, memo: Floats) -> tuple[Floats, float]:
    """w and Σw as by `weights`, with one exponential if only one weight has changed.

    The rows of `memo` are the last call's log_w and w. They start as 0 and 1.
    """
    refuse_nan(s, s.log_w)
    log_w, known, w = s.log_w, memo[0], memo[1]
    changes = 0
    changed = 0  # the sum of the changed arms' numbers: with one change, that arm
    for j in range(w.size):
        changes += log_w[j] != known[j]
        changed += j if log_w[j] != known[j] else 0
    if changes == 1:
        known[changed] = log_w[changed]
        w[changed] = exp(log_w[changed])
    elif changes:
        _exponentiate(log_w, w)
        copy(log_w, known)
    W = total(w)  # always summed here, so that the bits do not depend on the memo
    if not _LIGHTEST < W < _HEAVIEST:
        W = _recentre(known, w)
        if not is_users(s):
            copy(known, log_w)
    return w, W
