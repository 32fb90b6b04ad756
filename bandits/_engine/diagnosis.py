"""Say which rule a user's kernel broke."""

import re
from typing import Any

import numpy as np

from . import identity, loop
from .numerics import Floats, State
from .tally import has_strayed

DRAWS = (
    "In a kernel, draw with `bandits.uniform(rng)`, `bandits.normal(rng)`, "
    "`bandits.gamma(rng, shape)` or `bandits.beta(rng, a, b)`."
)
_FIXED = (
    "`reward` must not change `s`: do that in `react`. To react to a reward, draw it in "
    "`fill_means` and keep it in `s`. Arrays from `setup` that overlap are read-only too: "
    "return only one of them."
)


class Unseeded:
    """Takes the place of a generator in a kernel's globals. numba cannot compile it."""


def explain_compiler(owner: Any, error: Exception) -> str:
    """Cut numba's report down to its cause and the user's own line."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = filter(str.strip, text.splitlines())
    cause = next((line for line in lines if not line.startswith("Failed in")), "")
    place = re.search(r'File "[^"]*", line \d+:\n(?:.+\n){0,4}', text)
    if "of type array(uint64, 1d" in cause:  # as in `rng.beta(a, b)`
        cause = f"`rng` is not a NumPy generator. {DRAWS}"
    if Unseeded.__name__ in text or "attribute 'random' of type Module" in text:
        cause = f"the run's seed does not decide NumPy's or Python's generator. {DRAWS}"
    if "name 'super'" in cause:
        cause = (
            "call the parent's kernel by its class's name, as in `Parent.update(s, ...)`."
        )
    if re.search(r"Cannot modify readonly|setitem\(readonly", text):
        cause = f"it writes to a read-only array. {_FIXED}"
    if "'NoneType' object has no attribute 'args'" in cause:
        cause = f"`*=` or the like meets an array of integers, or a read-only one. {_FIXED}"
    source = place[0] if place else ""
    return (
        f"numba cannot compile {type(owner).__name__}: {cause.strip()[:300]}\n{source}"
        "Kernels may use numbers, NumPy arrays, loops, `math` and most of NumPy. They see "
        "only their arguments, so return whatever else they need from `setup` and read it "
        "as `s.name`. A number that changes must be an array: `s.count[0] += 1`."
    )


def explain_index(owners: tuple[Any, ...]) -> str:
    names = " or ".join(type(o).__name__ for o in owners if not identity.is_ours(type(o)))
    return (
        f"A kernel of {names} indexed past the end of an array. Arms count from 0 and "
        "rounds from 1: check the sizes in `setup`."
    )


def explain_strays(strays: Floats, policy: Any, environment: Any) -> str:
    """Say which draws have left their means. It is empty if none have."""
    row = next((n for n, sums in enumerate(strays) if has_strayed(sums)), None)
    if row is None:
        return ""
    promised, excess, _, n = strays[row]
    arms = len(strays) - 2
    if row > arms:
        return (
            f"{type(policy).__name__}'s arms are not played as often as p says: over "
            f"{n:,.0f} rounds their means average {(promised + excess) / n:.4f}, and p gives "
            f"{promised / n:.4f}. Make `p` the law of each fresh draw, or use another name. "
            "If the play leans on the last one, set `sticky = True` on the class."
        )
    where = f"on arm {row}" if row < arms else "on the arms played"
    return (
        f"{type(environment).__name__}'s rewards average {(promised + excess) / n:.4f} "
        f"{where}, but `fill_means` says {promised / n:.4f}. That is over {n:,.0f} rounds, "
        "and too far for chance, so pseudo-regret would be wrong: give the mean of what "
        "`reward` returns, after any clipping or scaling."
    )


def explain_means(t: int, w: State, environment: Any) -> str:
    return (
        f"In round {t}, {type(environment).__name__}.fill_means gave {_show(w.mean)}: "
        "keep every mean in [0, 1]."
    )


def _show(values: Any) -> str:
    return np.array2string(values, threshold=8, precision=4)


def explain(fault: int, t: int, r: State, w: State, policy: Any, environment: Any) -> str:
    """Say which kernel broke which rule."""
    learner, world = type(policy).__name__, type(environment).__name__
    if fault in (loop.BAD_P, loop.BAD_Q):
        name, values = ("p", r.p) if fault == loop.BAD_P else ("q", r.q)
        return (
            f"In round {t}, {learner}.distributions gave {name} = {_show(values)}, which "
            f"sums to {values.sum():.12g}. Fill it in place with finite, non-negative "
            f"numbers that sum to 1: `{name}[:] = w / w.sum()`."
        )
    if fault == loop.Q_IS_NOT_P:
        return (
            f"{learner} is coupled, so it observes the arm it plays, but its q is not p in "
            f"round {t}: end `distributions` with `q[:] = p`, or set `coupled = False`."
        )
    if fault == loop.STRAYED:
        return explain_strays(w.strays, policy, environment)
    if fault == loop.BAD_QUERY:
        return (
            f"In round {t}, {learner}.sense chose {_show(r.queried)}: "
            f"fill every entry of `queried` with an arm from 0 to {r.p.size - 1}."
        )
    if fault == loop.BAD_MEANS:
        return explain_means(t, w, environment)
    if fault == loop.TWO_REWARDS:
        return (
            f"In round {t}, {world}.reward gave one arm two rewards, so a query would not "
            "show what a play pays: let its argument `u` decide all that is random."
        )
    return (
        f"In round {t}, {world} gave the reward {w.gain[0]} and the observations "
        f"{_show(r.rewards)}: make `reward` and `observation` return numbers in [0, 1]."
    )
