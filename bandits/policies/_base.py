"""What every policy is made of."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from .._checks import Checked
from .._engine.compiler import Owner
from .._engine.draws import draw, uniform
from .._engine.live import Learner
from .._engine.numerics import Floats, Ints, State, Stream


class Policy(Owner):
    """The base class of policies.

    Subclass it as a frozen dataclass and write `setup`, `distributions` and `update`.
    The last two are *kernels*: static methods that the library compiles with numba.

    Attributes:
        coupled: If true, the policy observes the arm it plays, and must set q = p.
        queries: How many arms it queries a round, or ``"all"`` (then q must be uniform).
        observe_played: If true, it sees the played arm's reward as well.
    """

    coupled: ClassVar[bool] = False
    queries: Any = 1
    observe_played: bool = False
    _scratch: ClassVar[tuple[str, ...]] = ()  # arrays that a saved learner can do without

    @abstractmethod
    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """Return the numbers and arrays that the kernels read as ``s.name``.

        Every run gets its own copy of each writable array. Read-only arrays, such as
        experts' advice, are shared. `horizon` is None for a live learner without one.
        """

    @staticmethod
    @abstractmethod
    def distributions(s: State, t: int, p: Floats, q: Floats, rng: Stream) -> None:
        """Fill `p` and `q`, round t's distributions for playing and for querying.

        A policy with no formula for p draws an arm with ``bandits.uniform(rng)`` and
        puts all of p on it.
        """

    @staticmethod
    def sense(s: State, t: int, play: int, q: Floats, queried: Ints, rng: Stream) -> None:
        """Fill `queried`. By default each entry is an independent draw from q.

        Override it to let the query depend on `play`; q must then be its marginal law.
        """
        for n in range(queried.size):
            queried[n] = draw(q, uniform(rng))

    @staticmethod
    @abstractmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        """Learn that each arm in `seen` showed the matching entry of `rewards`.

        ``q[j]`` is how many times arm j was expected to appear in `seen`: the query
        distribution itself with one query, c·q with c queries, plus p if the played arm
        is seen too. So the sum of ``reward / q[arm]`` is unbiased in every case.
        """

    def start(self, arms: int, horizon: int | None = None, seed: int = 0) -> Learner:
        """Return a live learner. It makes the draws of replicate 0 of `simulate`."""
        return Learner(self, arms, horizon, seed)


@dataclass(frozen=True, kw_only=True)
class Decoupled(Policy, Checked):
    """A policy that can be given more feedback than the papers' single query."""

    queries: int = 1
    observe_played: bool = False


class Tuning(NamedTuple):
    """The step size η, the bonus β and the share γ of uniform play."""

    eta: float
    beta: float
    gamma: float


def known(policy: Policy, horizon: int | None) -> int:
    """The horizon, for a policy that cannot do without it."""
    if horizon is None:
        raise ValueError(
            f"horizon=None, but {type(policy).__name__} is tuned to its horizon: give the "
            "number of rounds, or use DecoupledTsallisINF, which needs none."
        )
    return horizon
