"""Rewards given in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _checks
from .._engine.numerics import Floats, State, Stream, copy
from ._base import Environment


@dataclass(frozen=True, eq=False)
class Table(Environment, _checks.Checked):
    """A fixed rounds × arms array of rewards, the same in every replicate.

    State: ``table``, which is read-only, and ``bernoulli``.

    Args:
        rewards: Values in [0, 1]. They are copied, and the copy is read-only.
        arm_names: One distinct name an arm; by default a data frame's column names
            if they are distinct, and otherwise the arms' numbers.
        bernoulli: If true, the values are chances of success, and every replicate draws
            its own rewards of 0 or 1 from them.

    Example:
        >>> Table([[0.2, 0.9], [0.4, 0.1]], arm_names=["low", "high"]).arms
        2
    """

    rewards: Any
    arm_names: Sequence[str] | None = None
    bernoulli: bool = False

    _per_arm = ("table",)

    def __post_init__(self) -> None:
        super().__post_init__()
        rewards = _checks.rewards("rewards", self.rewards, ndim=2)
        arms = rewards.shape[1]
        columns = list(map(str, getattr(self.rewards, "columns", ())))
        default = columns if len(set(columns)) == arms else range(arms)
        names = tuple(map(str, default if self.arm_names is None else self.arm_names))
        if not len(names) == len(set(names)) == arms:
            raise _checks.refusal("arm_names", self.arm_names, f"{arms} distinct names")
        _checks.assign(self, rewards=rewards, arm_names=names, arms=arms)

    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        if horizon > (rows := len(self.rewards)):
            raise _checks.refusal("horizon", horizon, f"at most {rows}, the table's length")
        table = self.rewards.view()
        table.flags.writeable = False  # so that replicates share it, even after pickling
        return {"table": table, "bernoulli": self.bernoulli}

    @staticmethod
    def fill_means(s: State, t: int, mean: Floats, rng: Stream) -> None:
        copy(s.table[t - 1], mean)

    @staticmethod
    def reward(s: State, t: int, arm: int, mean: float, u: float) -> float:
        if s.bernoulli:
            return 1.0 if u < mean else 0.0
        return mean
