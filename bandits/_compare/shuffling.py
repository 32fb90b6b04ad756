"""Any environment, with its arms in an order that each replicate draws."""

import copy
import dataclasses
from typing import Any

import numpy as np

from .. import _checks, environments
from .._engine import identity, state
from .._engine.numerics import Floats, Ints, State, Stream
from .._engine.overrides import library_base
from ..environments import Environment

_SYMMETRIC = environments.Drifting, environments.Minimax, environments.RandomChanges


def shuffled(world: Any) -> Environment:
    """A copy of `world` whose arm j is the original's arm ``s.arm_behind[j]``."""
    if type(world) in _SYMMETRIC:
        return world
    if identity.is_ours(type(world)) and hasattr(world, "shuffle"):
        return dataclasses.replace(world, shuffle=True)
    own_means, own_reward = world.fill_means, world.reward
    own_observation, own_react = world.observation, world.react

    def setup(horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        values = state.set_up(world, world.arms, horizon, rng)
        order = rng.permutation(world.arms)
        return values | {"arm_behind": order, "means_behind": np.zeros(world.arms)}

    def fill_means(s: State, t: int, mean: Floats, rng: Stream) -> None:
        own_means(s, t, s.means_behind, rng)
        for j in range(mean.size):
            mean[j] = s.means_behind[s.arm_behind[j]]

    def reward(s: State, t: int, arm: int, mean: float, u: float) -> float:
        return own_reward(s, t, s.arm_behind[arm], mean, u)

    def observation(
        s: State, t: int, played: int, queried: int, reward: float, u: float
    ) -> float:
        return own_observation(s, t, s.arm_behind[played], s.arm_behind[queried], reward, u)

    def react(s: State, t: int, played: int, queried: Ints) -> None:
        for n in range(queried.size):
            queried[n] = s.arm_behind[queried[n]]
        own_react(s, t, s.arm_behind[played], queried)

    twin = copy.copy(world)
    _checks.assign(twin, setup=setup, _traits=world._traits)
    if hasattr(library_base(world), "shuffle"):  # `world` sees to its own
        _checks.assign(twin, shuffle=False)
    for kernel in fill_means, reward, observation, react:
        name = kernel.__name__
        if getattr(world, name) is not getattr(Environment, name):  # those treat all alike
            _checks.assign(twin, **{name: kernel})
    return twin
