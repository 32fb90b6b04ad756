"""Query rules other than the papers' own: a fixed q, or another power of p."""

from collections.abc import Sequence
from functools import wraps
from typing import Any, Literal, TypeVar

import numpy as np

from .._engine.numerics import Floats, State, Stream, copy, exp, kernel, log
from .._engine.simplex import normalise

Class = TypeVar("Class")
Rule = None | Literal["uniform"] | float | Sequence[float]


def allowed(cls: Class) -> Class:
    """Wrap an algorithm, so that its `query` parameter, unless None, replaces its q."""
    algorithm: Any = cls
    setup, distributions = algorithm.setup, algorithm.distributions

    @wraps(setup)
    def setup_rule(self: Any, arms: int, horizon: int | None) -> dict[str, Any]:
        return setup(self, arms, horizon) | _state(self.query, arms)

    @kernel
    @wraps(distributions)
    def replace_q(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        distributions(s, t, p, q, rng)
        if s.fixed.size or s.power == 1:
            copy(s.fixed if s.fixed.size else p, q)
        elif s.power:
            for j in range(p.size):
                q[j] = exp(s.power * log(p[j]))
            normalise(q)

    algorithm.setup, algorithm.distributions = setup_rule, staticmethod(replace_q)
    return cls


def _state(rule: Rule, arms: int) -> dict[str, Any]:
    """q is `fixed` if that has entries, or else ∝ p^`power` if that is not 0."""
    fixed = np.empty(0)
    if rule in ("uniform", 0) or isinstance(rule, tuple):
        fixed = np.array(rule) if isinstance(rule, tuple) else np.ones(arms)
        if (size := fixed.size) != arms:
            raise ValueError(f"query has {size} entries: give one for each of {arms} arms.")
        fixed /= fixed.sum()
    fixed.flags.writeable = False
    return {"power": rule if isinstance(rule, float) else 0.0, "fixed": fixed}
