"""Sources of rewards in [0, 1].

State: ``table`` has one row of means for each stretch of rounds in which they stand still.
In `Table` it has a row for every round. `Drifting`, `LeaderTrap` and `UWB` have none.
"""

from ._adversarial import (
    AMSTheorem5,
    AMSTheorem6,
    LeaderTrap,
    Minimax,
    StochasticallyConstrained,
)
from ._base import Environment
from ._changing import Drifting, RandomChanges
from ._stochastic import Bernoulli, Beta, Corrupted, GoodSet, Piecewise
from ._table import Table
from ._uwb import UWB

__all__ = [
    "AMSTheorem5",
    "AMSTheorem6",
    "Bernoulli",
    "Beta",
    "Corrupted",
    "Drifting",
    "Environment",
    "GoodSet",
    "LeaderTrap",
    "Minimax",
    "Piecewise",
    "RandomChanges",
    "StochasticallyConstrained",
    "Table",
    "UWB",
]
