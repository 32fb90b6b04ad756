"""What Algorithms 1 and 2 accept: the values of μ, and the horizons that are long enough."""

import bisect
import inspect
import warnings
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from .. import _checks, bounds
from ._base import Tuning


def resolve(arms: int, horizon: int, mu: Any) -> tuple[int, int, float]:
    """k, T and the value of μ. Doubling starts at 1."""
    k, T = _checks.arms(arms), _checks.horizon(horizon)
    named = {None: k, "doubling": 1, "theorem2": bounds.ams_theorem2_mu(k, T)}
    return k, T, named[mu] if mu in named else _checks.number("mu", mu, 1, k)


def admissible(tuning: Callable[[int, int], Tuning], k: int, T: int) -> Tuning:
    """The tuning. p needs γ < 1, and the theorems need (1+β)² ≤ 2."""

    def least(works: Callable[[Tuning], bool]) -> str:
        horizons = range(1, _checks.MAX_ROUNDS + 1)
        n = bisect.bisect(horizons, False, key=lambda T: works(tuning(k, T)))
        return f"at least {n + 1}" if n < len(horizons) else "more than the limit of 10¹²"

    eta, beta, gamma = tuning(k, T)
    if gamma >= 1:
        raise ValueError(
            f"horizon={T} gives γ = {gamma:.3g} with {k} arms, and γ must be below 1: use "
            f"a horizon of {least(lambda x: x.gamma < 1)}, a larger mu or a smaller bonus."
        )
    if (1 + beta) ** 2 > 2:
        callers = [frame.frame.f_globals.get("__name__", "") for frame in inspect.stack(0)]
        depth = len([*takewhile(lambda name: name.startswith("bandits."), callers)])
        warnings.warn(
            f"horizon={T} gives (1+β)² = {(1 + beta) ** 2:.3g} > 2, so the theorem does not "
            f"apply to this run. It needs a horizon of "
            f"{least(lambda x: (1 + x.beta) ** 2 <= 2)}.",
            stacklevel=depth + 1,
        )
    return Tuning(eta, beta, gamma)
