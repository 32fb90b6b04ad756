"""The doubling trick for μ, around Algorithm 1.

Stage n runs the algorithm afresh with μ = min(2ⁿ, k), until the ½-norms of its p sum to
more than μT. The last stage never ends, and a fixed μ has only that one.
"""

import copy
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from .. import _checks
from .._engine.numerics import Floats, Ints, State, Stream, fill, half_norm, kernel
from .query_rules import Class


class Stage(NamedTuple):
    """The state as Algorithm 1 sees it."""

    eta: float
    beta: float
    gamma: float
    reward_scale: float
    log_w: Floats


@kernel
def stage(s: State) -> Stage:
    n = s.stage[0] - 1
    if n < 0:
        return Stage(s.eta, s.beta, s.gamma, s.reward_scale, s.log_w)
    return Stage(s.later[n, 0], s.later[n, 1], s.later[n, 2], s.reward_scale, s.log_w)


def allowed(cls: Class) -> Class:
    """Wrap Algorithm 1, so that it takes ``mu="doubling"``."""
    algorithm: Any = cls
    setup = algorithm.setup
    distributions, update = algorithm.distributions, algorithm.update

    @wraps(setup)
    def setup_stages(self: Any, arms: int, horizon: int) -> dict[str, Any]:
        first = setup(self, arms, horizon)
        doublings = (arms - 1).bit_length() if self.mu == "doubling" else 0
        later, fixed = np.empty((doublings, 3)), copy.copy(self)
        for n in range(doublings):
            _checks.assign(fixed, mu=min(2 ** (n + 1), arms))
            later[n] = fixed.tuning(arms, horizon)
        later.flags.writeable = False
        counts = {"stage": np.zeros(1, np.int64), "norms": np.zeros(1)}
        return first | counts | {"later": later, "first_budget": float(horizon)}

    @kernel
    @wraps(distributions)
    def count_norms(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        distributions(stage(s), t, p, q, rng)
        if s.stage[0] < s.later.shape[0]:
            s.norms[0] += half_norm(p)

    @kernel
    @wraps(update)
    def restart(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        update(stage(s), t, seen, rewards, q)
        if s.norms[0] > (1 << s.stage[0]) * s.first_budget:  # ΣN(p) has passed μT
            s.stage[0] += 1
            s.norms[0] = 0
            fill(s.log_w, 0.0)

    algorithm.setup = setup_stages
    algorithm.distributions = staticmethod(count_norms)
    algorithm.update = staticmethod(restart)
    return cls
