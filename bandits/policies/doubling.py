"""The variant ``mu="doubling"``: the doubling trick for μ, around Algorithm 1.

Stage n runs the algorithm afresh with μ = min(2ⁿ, k), until the ½-norms of its p sum to
more than μT. The last stage never ends.
"""

import copy
import warnings
from typing import Any

import numpy as np
from numba import literal_unroll

from .. import _checks
from .._engine.binding import Binding
from .._engine.jit import assign
from .._engine.numerics import Floats, Ints, State, Stream, half_norm, kernel
from .._engine.numerics import copy as copy_into
from .._engine.state import is_mutable
from ._base import Tuning, known


def wrap(inner: Binding, arms: int, horizon: int | None) -> Binding:
    if inner.owner.mu != "doubling":
        return inner
    T = known(inner.owner, horizon)
    distributions = inner.kernels["distributions"]
    update = inner.kernels["update"]
    arrays = tuple(name for name, value in inner.values.items() if is_mutable(value))
    first = np.concatenate([_bytes(inner.values[name]) for name in arrays])

    def restart(s: State) -> None:
        """Put the algorithm's arrays back as `setup` made them."""
        done = 0
        for name in literal_unroll(arrays):
            room = getattr(s, name).reshape(-1).view(np.uint8)
            copy_into(s.first_bytes[done : done + room.size], room)
            done += room.size

    def count_norms(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        _tune(s)
        distributions(s, t, p, q, rng)
        if s.stage[0] < s.last_stage:
            s.norms[0] += half_norm(p)

    def restart_if_due(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        _tune(s)
        update(s, t, seen, rewards, q)
        mu = 2 ** s.stage[0]
        if s.norms[0] > mu * s.doubling_horizon:
            s.stage[0] += 1
            s.norms[0] = 0
            restart(s)

    last_stage = (arms - 1).bit_length()  # the first in which 2ⁿ ≥ k
    values = {
        "stage": np.zeros(1, np.int64),
        "norms": np.zeros(1),
        "last_stage": last_stage,
        "doubling_horizon": float(T),
        "tunings": _read_only(_tunings(inner, arms, T, last_stage)),
        "first_bytes": _read_only(first),
    }
    return inner.wrapped(
        values, Tuning._fields, distributions=count_norms, update=restart_if_due
    )


@kernel
def _tune(s: State) -> None:
    """Show the algorithm the present stage's η, β and γ."""
    n = s.stage[0]
    assign(s, s.tunings[n, 0], s.tunings[n, 1], s.tunings[n, 2])


def _bytes(array: np.ndarray) -> np.ndarray:
    return np.frombuffer(array.tobytes(), np.uint8)


def _tunings(inner: Binding, arms: int, horizon: int, last_stage: int) -> list[list[float]]:
    """Each stage's η, β and γ, as the policy's own `setup` gives them for that μ."""
    stages = [inner.values]
    for n in range(1, last_stage + 1):
        fixed = copy.copy(inner.owner)
        _checks.assign(fixed, mu=float(min(2**n, arms)))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the first stage has given any that is due
            stages.append(fixed.setup(arms, horizon))
        _refuse_other_changes(inner, stages[-1])
    return [[stage.get(name, np.nan) for name in Tuning._fields] for stage in stages]


def _refuse_other_changes(inner: Binding, later: dict[str, Any]) -> None:
    for name, value in inner.values.items():
        if name not in Tuning._fields and not np.array_equal(value, later.get(name, ())):
            raise ValueError(
                f"{type(inner.owner).__name__}.setup gives another {name!r} for another "
                'mu, but mu="doubling" changes only eta, beta and gamma: fix mu.'
            )


def _read_only(values: Any) -> np.ndarray:
    array = np.array(values)
    array.flags.writeable = False
    return array
