"""What every environment is made of."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from .. import _checks
from .._engine import compiler, identity, loop, state, steadiness
from .._engine.binding import Owner
from .._engine.diagnosis import explain_index, explain_means
from .._engine.numerics import Floats, Ints, State, Stream


class Environment(Owner):
    """The base class of environments.

    Subclass it as a frozen dataclass with an `arms` field, and write `setup` and `fill_means`.
    Rewards are then Bernoulli, observed exactly and fixed in advance; override `reward`,
    `observation` or `react` to change that. All but `setup` are *kernels*: static
    methods that the library compiles with numba. With ``checked = False`` on the class
    they are compiled as the library's own are, with no bounds checks.
    """

    arms: int

    _kernels = {
        "fill_means": "s, t, mean, rng",
        "reward": "s, t, arm, mean, u",
        "observation": "s, t, played, queried, reward, u",
        "react": "s, t, played, queried",
    }
    # Whether `fill_means` draws the round's rewards, so that `reward` does not use its `u`.
    _draws_ahead: ClassVar[bool] = False

    @abstractmethod
    def setup(self, horizon: int, rng: np.random.Generator) -> dict[str, Any]:
        """Return the numbers and arrays that the kernels read as ``s.name``.

        It is called for every replicate and policy, and more often for checks. Draw a
        random instance from `rng`. A subclass may replace the entries that its parent lists
        as its *state*. Arrays that overlap, such as a table and one of its rows, become
        read-only, and one array under two names becomes two. The kernels change a run's own
        copy of each writable array, which a learner cannot read.
        """

    @staticmethod
    @abstractmethod
    def fill_means(s: State, t: int, mean: Floats, rng: Stream) -> None:
        """Fill `mean` with round t's mean rewards. It still holds the last round's.

        A subclass may call its parent's kernel, which writes every mean, and then change
        them.
        """

    @staticmethod
    def reward(s: State, t: int, arm: int, mean: float, u: float) -> float:
        """Turn `u`, a uniform number tied to this round and arm, into the arm's reward.

        It may be called any number of times, so one that changes `s` is refused. Its
        average must be `mean`: a run in which an arm's rewards part from that is stopped.
        """
        return 1.0 if u < mean else 0.0

    @staticmethod
    def observation(
        s: State, t: int, played: int, queried: int, reward: float, u: float
    ) -> float:
        """What the learner sees, in [0, 1], of the queried arm's `reward`.

        `u` is a fresh uniform number, for noise. A coupled policy, or one with
        `observe_played`, sees the played arm through this kernel too, with ``queried = played``.
        """
        return reward

    @staticmethod
    def react(s: State, t: int, played: int, queried: Ints) -> None:
        """Change `s` after seeing what the learner did in round t."""

    def _traits(self) -> dict[str, bool]:
        """What the loop must know of the kernels. It finds these in the state."""
        own = {name: identity.is_ours(getattr(self, name)) for name in self._kernels}
        is_all_ours = all(own.values())
        return {
            "_own_kernels": is_all_ours,
            "_own_reward": is_all_ours if self._draws_ahead else own["reward"],
            "_sees_play": self.react is not Environment.react
            or self.observation is not Environment.observation,
        }

    def sample(
        self, horizon: int, seed: int = 0, replicate: int = 0, *, expected: bool = False
    ) -> Floats:
        """The rounds × arms rewards that `simulate` gives this seed and replicate.

        With ``expected=True``, their means.
        """
        T = _checks.horizon(horizon)
        k = _checks.arms(self.arms)
        if 8 * T * k > _checks.MAX_BYTES:
            raise ValueError(f"horizon={T} makes a table of over 4 GB: use a shorter one.")
        steadiness.checked_world(self, T, seed, replicate)
        if self.react is Environment.react:
            table = self._table(T, seed, replicate, bool(expected), watched=False)
            if self.observation is Environment.observation or np.array_equal(
                table, self._table(T, seed, replicate, bool(expected), watched=True)
            ):
                return table
        raise ValueError(
            f"{type(self).__name__} reacts to the learner, so it has no table of its "
            "own: run it with `simulate`."
        )

    def _table(
        self, horizon: int, seed: int, replicate: int, expected: bool, watched: bool
    ) -> Floats:
        binding = state.bind_environment(self, horizon, seed, replicate)
        k = _checks.arms(self.arms)
        table = np.empty((horizon, k))
        w = state.for_world(k, seed, replicate, np.array([horizon]), {})
        arguments = state.pack(binding.values), w, table, expected, watched
        tabulate = compiler.specialise(loop.tabulate, binding, *arguments).function
        try:
            bad_round = tabulate(*arguments)
        except IndexError:
            raise ValueError(explain_index((self,))) from None
        if bad_round:
            raise ValueError(explain_means(bad_round, w, self))
        if not (table.min() >= 0 and table.max() <= 1):
            raise ValueError(f"{type(self).__name__}.reward must return numbers in [0, 1].")
        return table
