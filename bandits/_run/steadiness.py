"""A user's world must depend on the seed and the replicate alone. Make it twice, and see."""

from typing import Any

from .._engine import keys, seeds, state
from .._engine.overrides import is_overridden
from .experiment import Experiment

_TRIED = 8  # replicates; with fewer, an unseeded choice of two would often pass by luck


def first_world(environment: Any, horizon: int, seed: int) -> str:
    """The key of replicate 0, unless `setup` is unusable or draws from a global generator."""
    state.bind_environment(environment, horizon, seed, 0)  # it may seed such a generator
    if not is_overridden(environment, "setup"):
        return ""
    before = keys.key(seeds.global_states())
    world = _key(environment, horizon, seed, 0)
    if keys.key(seeds.global_states()) != before:
        raise _refusal(environment)
    return world


def refuse_unsteady(experiment: Experiment, replicates: int) -> None:
    """Call it once all is planned, since making a later point may alter an earlier one."""
    if not experiment.first_world:
        return
    given = experiment.environment, experiment.horizon, experiment.seed
    others = range(1, min(replicates, _TRIED))
    repeats = all(_key(*given, n) == _key(*given, n) for n in others)
    if not repeats or _key(*given, 0) != experiment.first_world:
        raise _refusal(experiment.environment)


def _key(environment: Any, horizon: int, seed: int, replicate: int) -> str:
    return keys.key(state.bind_environment(environment, horizon, seed, replicate).values)


def _refusal(environment: Any) -> ValueError:
    return ValueError(
        f"{type(environment).__name__}.setup gave two worlds for one seed, so policies "
        "would not meet the same rewards: draw only from its argument `rng`, copy a field "
        "before you change it, and give each point of a sweep its own data file."
    )
