"""The protocol: what happens in a round, for the simulator and the live learner alike.

These functions are templates: `compiler` binds the names declared below to a policy's or
an environment's kernels. `act` is the policy's side and `run` the environment's. They
are compiled apart, so that neither is compiled again for a new partner.

`s` and `e` are the policy's and the environment's states, `r` is the round's workspace,
and `w` holds the world's randomness, the running sums and the results.
"""

from typing import Any

from .draws import scramble, uniform, uniform_at
from .jit import call, read_only, strict_kernel
from .numerics import Floats, State, copy, dot, fill, scale
from .tally import play_strays, reward_strays, tally

distributions: Any = None
pick: Any = None
sense: Any = None
update: Any = None
fill_means: Any = None
reward: Any = None
observation: Any = None
react: Any = None
CHECKED = False  # whether to distrust the kernels, as we do those written by users

LEARN, PREPARE, CHOOSE = 1, 2, 4  # the policy's steps, which can be added
# Why play stopped.
DONE, BAD_P, BAD_Q, BAD_MEANS, BAD_QUERY, BAD_REWARD = range(6)
Q_IS_NOT_P, STRAYED, TWO_REWARDS = range(6, 9)


def act(s: State, r: State, t: int, steps: int) -> int:
    """Take some of the policy's steps into round t. Return the rule broken, if any."""
    if steps & LEARN:  # from the round before
        if r.seen.size > 1:  # with one look a round, r.looks is r.q
            for j in range(r.q.size):
                r.looks[j] = r.queried.size * r.q[j] + r.observe_played * r.p[j]
        update(s, t - 1, r.seen, r.rewards, r.looks)

    if steps & PREPARE:
        r.rng[0] = scramble(r.key[0], t)
        distributions(s, t, r.p, r.q, r.rng)
        if r.sees_all:
            fill(r.q, 1 / r.q.size)
        if CHECKED and not accept(r.p, 1e-6):
            return BAD_P
        if CHECKED and not accept(r.q, 1e-6):
            return BAD_Q
        if CHECKED and r.coupled and not agree(r.p, r.q):
            return Q_IS_NOT_P

    if steps & CHOOSE:
        r.play[0] = play = pick(s, r.p, uniform(r.rng))
        if r.coupled:
            r.seen[0] = play
        elif not r.sees_all:
            if CHECKED and t == 1:
                r.queried[:] = -1  # which shows an entry that `sense` leaves out
            sense(s, t, play, r.q, r.queried, r.rng)
        if r.observe_played:
            r.seen[-1] = play
        if CHECKED and not within(r.seen, r.p.size - 1):
            return BAD_QUERY
    return DONE


def run(
    policy: Any, s: State, r: State, e: State, w: State, first: int, last: int
) -> tuple[int, int]:
    """Play rounds `first` to `last`. Return why and in which round play stopped.

    `policy` is the address of its `act`.
    """
    k = r.p.size
    fixed = read_only(e)  # `reward` is called for arms that are not played too
    # ⟨p, mean⟩ has the expectation of the played arm's mean, and less noise. But a play
    # that leans on the last one does not follow p once anything has reacted to that one.
    counts_play = not r.draws_afresh and (e._sees_play or r.learns_of_play)
    for t in range(first, last + 1):
        # The library's own kernels return True if the next round has the same means.
        steady = fill_means(e, t, w.mean, w.rng) is True and e._own_kernels
        if CHECKED and not within(w.mean, 1):
            return BAD_MEANS, t
        steps = PREPARE + CHOOSE
        if t > first:  # the call before this one has learnt from its last round
            steps += LEARN
        fault = call(policy, s, r, t, steps)
        if fault:
            return fault, t

        play = r.play[0]
        w.gain[0] = reward(fixed, t, play, w.mean[play], uniform_at(w.key[0], t * k + play))
        for n in range(r.seen.size):
            arm = r.seen[n]
            value = reward(fixed, t, arm, w.mean[arm], uniform_at(w.key[0], t * k + arm))
            noise = uniform_at(w.key[1], t * r.seen.size + n)
            r.rewards[n] = observation(e, t, play, arm, value, noise)
        if CHECKED and not (within(w.gain, 1) and within(r.rewards, 1)):
            return BAD_REWARD, t
        if w.regret.size or not e._own_reward:
            for j in range(k):
                value = reward(fixed, t, j, w.mean[j], uniform_at(w.key[0], t * k + j))
                w.behind_rewards[j] += value - w.gain[0]
                if CHECKED and j == play and abs(value - w.gain[0]) > 1e-9:
                    return TWO_REWARDS, t
                if not e._own_reward and reward_strays(w, j, value, j == play):
                    return STRAYED, t

        expected = w.mean[play] if counts_play else dot(r.p, w.mean)
        if r.draws_unseen and not counts_play and play_strays(r, w, expected):
            return STRAYED, t
        tally(r, w, t, expected, steady)
        if e._sees_play:
            copy(r.queried, r.shown)  # the policy has yet to learn from the original
            react(e, t, play, r.shown)
    call(policy, s, r, last + 1, LEARN)
    return DONE, last


def tabulate(e: State, w: State, table: Floats, expected: bool, watched: bool) -> int:
    """Write every round's rewards, or their means, into `table`.

    If `watched`, random arms are observed. Return the first round with bad means, or 0.
    """
    k = w.mean.size
    fixed = read_only(e)
    for t in range(1, len(table) + 1):
        fill_means(e, t, w.mean, w.rng)
        if CHECKED and not within(w.mean, 1):
            return t
        for j in range(k):
            u = uniform_at(w.key[0], t * k + j)
            table[t - 1, j] = w.mean[j] if expected else reward(fixed, t, j, w.mean[j], u)
        if watched:
            play, arm = divmod(int(uniform_at(w.key[1], 2 * t) * k * k), k)
            observation(e, t, play, arm, table[t - 1, arm], uniform_at(w.key[1], 2 * t + 1))
    return 0


@strict_kernel
def _mass(p: Floats) -> float:
    """The sum of p, or at least 2 if an entry is negative or NaN."""
    mass = 0.0
    for j in range(p.size):
        mass += p[j] if p[j] >= 0 else 2.0
    return mass


@strict_kernel
def accept(p: Floats, tolerance: float) -> bool:
    """Whether p is a distribution, after mending the rounding of single precision."""
    mass = _mass(p)
    error = abs(mass - 1)
    if 1e-9 < error <= tolerance:
        scale(p, 1 / mass)
    return error <= tolerance


@strict_kernel
def agree(p: Floats, q: Floats) -> bool:
    close = True
    for j in range(p.size):
        close &= abs(q[j] - p[j]) <= 1e-6 * p[j] + 1e-100
    return close


@strict_kernel
def within(values: Any, most: float) -> bool:
    inside = True
    for j in range(values.size):
        inside &= 0 <= values[j] <= most
    return inside
