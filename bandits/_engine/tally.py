"""The running sums of a simulation, and what is written out at its checkpoints."""

import math

from .jit import strict_kernel, vector_max
from .numerics import Floats, State, copy, fill, half_norm, largest

_MOST_PENDING = 64
_WINDOW = 1024  # rounds
_LEVEL = 35.0  # `strays` gives a false alarm with a chance of about 10⁻¹¹ a row and run


@strict_kernel
def tally(r: State, w: State, t: int, expected: float, steady: bool) -> None:
    """Add round t, in which the learner's mean reward is `expected`, to the sums.

    `steady` says that the next round has the same means.
    """
    are_new = w.pending_rounds[0] == 0  # or else the means are those of the last round
    _add_shortfalls(w, expected, steady)
    w.total_reward[0] += w.gain[0]
    # A result that was not asked for has no room, and is not computed.
    if w.optional:
        play = r.play[0]
        if w.dynamic_regret.size:
            if are_new:
                w.best_mean[0] = largest(w.mean)
            w.total_dynamic_regret[0] += w.best_mean[0] - expected
        if w.half_norm.size:
            w.total_half_norm[0] += half_norm(r.p)
        if t > 1 and play != w.last_play[0]:
            w.total_switches[0] += 1
        w.last_play[0] = play
        w.plays[play] += 1
        for arm in r.queried:
            w.queries[arm] += 1
    if t == w.checkpoints[w.next[0]]:
        _write(r, w, t, w.next[0])
        w.next[0] += 1


@strict_kernel
def _add_shortfalls(w: State, expected: float, steady: bool) -> None:
    """Add mean_j − ⟨p, mean⟩ to behind_means[j], for every arm j.

    Summing differences, not totals, keeps a small regret exact after 10¹² rounds. While
    the means stand still, rounds are left pending, and later added in one pass over the
    arms. Of the pending rounds we keep their number, the first one's ⟨p, mean⟩, and the
    sum of how far each one's ⟨p, mean⟩ rose above the first.
    """
    rounds = w.pending_rounds[0] + 1
    first = expected if rounds == 1 else w.pending_first[0]
    rise = w.pending_rise[0] + (expected - first)
    if not steady or rounds == _MOST_PENDING:
        for j in range(w.mean.size):
            w.behind_means[j] += rounds * (w.mean[j] - first) - rise
        rounds = rise = 0.0
    w.pending_rounds[0] = rounds
    w.pending_first[0] = first
    w.pending_rise[0] = rise


@strict_kernel
def _pseudo_regret(w: State) -> float:
    """The largest shortfall of any arm, with the pending rounds."""
    most = -math.inf
    for j in range(w.mean.size):
        pending = w.pending_rounds[0] * (w.mean[j] - w.pending_first[0]) - w.pending_rise[0]
        most = vector_max(most, w.behind_means[j] + pending)
    return most


@strict_kernel
def _write(r: State, w: State, t: int, checkpoint: int) -> None:
    w.reward[checkpoint] = w.total_reward[0]
    w.pseudo_regret[checkpoint] = _pseudo_regret(w)
    if w.dynamic_regret.size:
        w.dynamic_regret[checkpoint] = w.total_dynamic_regret[0]
    if w.half_norm.size:
        w.half_norm[checkpoint] = w.total_half_norm[0] / t
    if w.regret.size:
        w.regret[checkpoint] = largest(w.behind_rewards)
    if w.switches.size:
        w.switches[checkpoint] = w.total_switches[0]
    for now, kept in (w.plays, w.played), (w.queries, w.queried), (r.p, w.p), (r.q, w.q):
        if kept.size:
            copy(now, kept[checkpoint])


@strict_kernel
def strays(row: Floats, value: float, mean: float, variance: float) -> bool:
    """Add a draw in [0, 1] to `row`, and say whether the draws have left their means.

    The row holds the sums of the means, of the draws' excess over them and of their
    variances, and then their number.
    """
    row[0] += mean
    row[1] += value - mean
    row[2] += variance
    row[3] += 1
    return has_strayed(row)


@strict_kernel
def has_strayed(row: Floats) -> bool:
    """Freedman's form of Azuma's inequality, on one row of `strays` or a sum of them."""
    beyond = abs(row[1]) - 2 / 3 * _LEVEL
    return not (beyond <= 0 or beyond * beyond <= 2 * _LEVEL * row[2])


@strict_kernel
def reward_strays(w: State, arm: int, value: float, is_played: bool) -> bool:
    """Test an arm's rewards, in the arm's own row, and all that were paid, in row −2.

    Its latest rewards are tested apart too, since a long run would drown a short outage.
    """
    mean = w.mean[arm]
    variance = mean * (1 - mean)  # the most that it can be
    if strays(w.strays[arm], value, mean, variance):
        return True
    recent = w.recent_strays[arm]
    if recent[3] == _WINDOW:
        fill(recent, 0.0)
    if strays(recent, value, mean, variance):
        copy(recent, w.strays[arm])  # for the message
        return True
    return is_played and strays(w.strays[-2], value, mean, variance)


@strict_kernel
def play_strays(r: State, w: State, expected: float) -> bool:
    """Test the means of the arms played against ⟨p, mean⟩, in the last row."""
    variance = 0.0
    for j in range(r.p.size):
        variance += r.p[j] * (w.mean[j] - expected) ** 2
    return strays(w.strays[-1], w.mean[r.play[0]], expected, variance)
