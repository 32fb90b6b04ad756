"""What every policy is made of."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from .._checks import Checked
from .._engine import identity, state
from .._engine.binding import Binding, Owner, kernels_of
from .._engine.draws import draw, uniform
from .._engine.live import Learner
from .._engine.numerics import Floats, Ints, State, Stream, kernel
from .._engine.overrides import is_overridden, refuse_uncalled_methods
from . import _idle_options
from . import sticky as sticky_draw

Variant = Callable[[Binding, int, int | None], Binding]


class Policy(Owner):
    """The base class of policies.

    Subclass it as a frozen dataclass and write `setup`, `distributions` and `update`.
    The last two are *kernels*: static methods that the library compiles with numba.

    In a subclass, a field with the name of one of its parent's options is that option.

    Attributes:
        coupled: If true, the policy observes the arm it plays, and must set q = p.
        queries: How many arms it queries a round, or ``"all"`` (then q is uniform).
        observe_played: If true, it sees the played arm's reward as well.
        sticky: If true, it changes the arm played as seldom as p allows.
        checked: Set it to False, once `check_policy` has passed, to compile your class
            as the library's own are: with no bounds checks, and no check of p and q.
    """

    coupled: ClassVar[bool] = False
    queries: Any = 1
    observe_played: bool = False
    sticky: bool = False

    _kernels = {
        "distributions": "s, t, p, q, rng",
        "sense": "s, t, play, q, queried, rng",
        "update": "s, t, seen, rewards, q",
    }
    # Those that its parameters can turn on, from the innermost to the outermost.
    _variants: ClassVar[tuple[Variant, ...]] = ()
    # Whether the play is drawn out of the library's sight, so that it may not follow p.
    _draws_unseen: ClassVar[bool] = False
    # Arrays that a saved learner can do without, unless a subclass puts them to use.
    _scratch: ClassVar[tuple[str, ...]] = ()
    # Whether the library's `update` divides by q. Those that do are affine in the rewards.
    _weighs_readings: ClassVar[bool] = True
    # Whether it adds β/q to every arm's estimate, which is otherwise reward/q.
    _has_bonus: ClassVar[bool] = False
    # Whether a missing reading, if nothing took its place, would skew estimates or queries.
    _needs_stand_ins: ClassVar[bool] = True
    # Whether its `update` is unsafe with any chance but its own q.
    _needs_own_q: ClassVar[bool] = False

    @abstractmethod
    def setup(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """Return the numbers and arrays that the kernels read as ``s.name``.

        Every run gets its own copy of each writable array. Read-only arrays, such as
        experts' advice, are shared. Arrays that overlap, such as a table and one of its
        rows, become read-only, and one array under two names becomes two.
        `horizon` is None for a live learner without one.
        `simulate` calls it for every replicate, so do slow work once, in the constructor.
        A subclass may replace the entries that its parent lists as its *state*.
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
        Dividing by that q is unbiased only if each play is a fresh draw, so not if `sticky`.
        """
        for n in range(queried.size):
            queried[n] = draw(q, uniform(rng))

    @staticmethod
    @abstractmethod
    def update(s: State, t: int, seen: Ints, rewards: Floats, q: Floats) -> None:
        """Learn that each arm in `seen` showed the matching entry of `rewards`.

        ``q[j]`` is how many times arm j was expected to appear in `seen`: the query
        distribution itself with one query, c·q with c queries, plus p if the played arm
        is seen too. So the sum of ``reward / q[arm]`` is unbiased in every case. Divide by
        this argument: `query=` and `probability=` change no number that you keep in `s`.
        An arm that appears twice shows one reward twice: to average rewards, count it once.
        A live learner may call it twice with one t, for a late reading, or not at all, on
        `skip`. So put what must happen once a round, such as a restart, in `distributions`.
        """

    def start(
        self, arms: int, horizon: int | None = None, seed: int | None = None
    ) -> Learner:
        """Return a live learner. By default it draws a fresh seed.

        Given a `seed`, it makes the draws of replicate 0 of `simulate` with that seed.
        """
        learner = Learner(self, arms, horizon, seed)
        _idle_options.refuse(self, learner.arms, learner.horizon)
        return learner

    @property
    def _draws_afresh(self) -> bool:
        """Whether the play is drawn from p whatever was played before."""
        return not self.sticky

    @property
    def _learns_of_play(self) -> bool:
        """Whether what it sees may depend on the arm played."""
        return self.coupled or self.observe_played or is_overridden(self, "sense")

    def _initial(self, arms: int, horizon: int | None) -> dict[str, Any]:
        """What `setup` returns, unless some change to the class could not take effect."""
        self._check_as_parent()
        self._refuse_conflicts()
        initial = state.snapshot(state.set_up(self, arms, arms, horizon))
        refuse_uncalled_methods(self, arms, horizon)
        return initial

    def _bind(self, initial: dict[str, Any], arms: int, horizon: int | None) -> Binding:
        """The kernels and the state of a run, with the variants that are turned on."""
        binding = Binding(self, kernels_of(self) | {"pick": _pick}, initial)
        for variant in *self._variants, sticky_draw.wrap:
            binding = variant(binding, arms, horizon)
        # Where no user's kernel reads the state, the library's may keep it as suits them.
        if identity.is_ours(type(self)):
            return binding
        return binding.wrapped({"_users_looks": state.looks(self, arms)})

    def _refuse_conflicts(self) -> None:
        """Refuse settings and kernels that cannot hold together."""
        name = type(self).__name__
        if self.coupled and (self.queries != 1 or self.observe_played):
            raise ValueError(
                f"{name} is coupled, so it sees the arm that it plays and no other: leave "
                "`queries` and `observe_played` alone, or set `coupled = False`."
            )
        if is_overridden(self, "sense") and (self.coupled or self.queries == "all"):
            raise ValueError(
                f"{name} overrides `sense`, which is never called for a policy that is "
                "coupled or sees every arm: set `coupled = False` and `queries = 1`."
            )
        if self.queries == "all" and self.observe_played:
            raise ValueError(
                f"{name} sees every arm already: leave `observe_played` alone."
            )
        if self.sticky and (self.coupled or self.observe_played):
            raise ValueError(
                f"sticky=True is not allowed, since this {name} sees the arm that it "
                "plays, and its estimates need fresh draws: use sticky=False."
            )


@kernel
def _pick(s: State, p: Floats, u: float) -> int:
    """The arm to play: a fresh draw from p."""
    return draw(p, u)


@dataclass(frozen=True, kw_only=True)
class Decoupled(Policy, Checked):
    """A policy that can be given more feedback than the papers' single query."""

    queries: int = 1
    observe_played: bool = False
    sticky: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sticky:
            self._refuse_conflicts()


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
