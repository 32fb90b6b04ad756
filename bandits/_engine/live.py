"""A policy stepped by hand, one round at a time, and its saved form."""

import hashlib
import json
import math
import secrets
import threading
import warnings
from typing import Any

import numpy as np

from .. import _checks, _files
from . import compiler, identity, jit, loop, probes, state, stepping
from .diagnosis import explain, explain_index
from .numerics import Floats
from .overrides import is_overridden

# Version 1 also saved scratch arrays, which are ignored; the others have the same names.
# Version 3 added "switches" and "last_play". Older files count switches from 0. A file
# may lack "asked" and "readings", which `Learner.observe` and `Learner.skip` use, and
# "sums", "seen" and scratch arrays, which are saved only for a user's policy. Its
# "constants", if it has any, are sums with other weights, and are ignored.
FORMAT = "decoupled-bandits learner"
VERSION = 3

_LEAST_CHANCE = 1e-90  # a smaller one could make an estimate overflow


class Learner:
    """A live learner, made by ``policy.start(arms, horizon, seed)``.

    Its memory does not grow with time, and it can be pickled, copied and saved. Past a
    fixed horizon it warns once and carries on with the same tuning. Calls from several
    threads take turns.

    Attributes:
        seed: The seed given, or else the one that it drew.

    Example:
        >>> from bandits import policies
        >>> learner = policies.DecoupledExp3(mu=1).start(arms=10, horizon=10_000)
        >>> play, query = learner.choose()
        >>> learner.observe(query, reward=0.7)
        >>> learner.round, bool(learner.p.argmax() == query)
        (2, True)
    """

    def __init__(
        self, policy: Any, arms: int, horizon: int | None = None, seed: int | None = None
    ):
        self.policy = policy
        self.arms = _checks.arms(arms)
        self.horizon = None if horizon is None else _checks.horizon(horizon)
        self.seed = secrets.randbits(53) if seed is None else _checks.seed(seed)
        initial = policy._initial(self.arms, self.horizon)
        binding = policy._bind(initial, self.arms, self.horizon)
        self._built_in = identity.is_ours(type(policy))
        self._own_update = is_overridden(policy, "update")
        self._has_read_q = False
        self._closed: list[int] = []  # the last query, if another reading ended its round
        self._constants = {} if self._built_in else _constants(initial)
        self._s = s = state.pack(binding.values, binding.settable)
        self._r = r = state.for_policy(policy, self.arms, self.seed, 0)
        has_bonus = policy._has_bonus and not self._own_update
        self._b = b = stepping.books(self.arms, r.seen.size, has_bonus)
        self._act = compiler.specialise(loop.act, binding, s, r, 1, 1).address
        any_state = jit.Fields({})  # `step` only hands s on, so it serves every policy
        self._step = compiler.specialise(
            stepping.step, None, 1, any_state, r, b, 1
        ).function
        changing = () if self._built_in else (s, r, b)
        self._at_risk = state.memory(  # a header holds the settable numbers
            x for each in changing for x in (*vars(each).values(), each._header)
        )
        self._turn = threading.RLock()
        self._jump(1)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("policy", "arms", "horizon", "seed") and name in vars(self):
            raise AttributeError(f"A learner's {name} is fixed: give it to a new `start`.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<Learner of {self.policy!r}, {self.arms} arms, before round {self.round}>"

    @property
    def round(self) -> int:
        """The number of the coming round, from 1."""
        return int(self._b.round.item())

    @property
    def switches(self) -> int:
        """How often `choose` has changed the arm to play."""
        return int(self._b.switches.item())

    @property
    def p(self) -> Floats:
        """The coming round's distribution of the arm to play."""
        with self._turn:
            return self._r.p.copy()

    @property
    def q(self) -> Floats:
        """The coming round's distribution of the arm to query."""
        with self._turn:
            return self._r.q.copy()

    def choose(self) -> tuple[int, Any]:
        """Draw ``(play, query)``. With several queries a round, `query` is a tuple.

        Calling it again draws again from the same p and q. So a policy that puts all of p
        on one sampled arm, as `ThompsonSampling` does, repeats its play until the round ends.
        """
        with self._turn:
            self._take(stepping.CHOOSE)
            self._closed.clear()
            play = self._r.play.item()
            queried = self._r.queried.tolist()
        return play, queried[0] if len(queried) == 1 else tuple(queried)

    def observe(
        self,
        query: Any,
        reward: Any,
        *,
        played: int | None = None,
        played_reward: float | None = None,
        probability: Any = None,
    ) -> None:
        """End the round with the `reward` seen on arm `query`.

        A policy that divides readings by q takes only the arm that the last `choose`
        asked for, unless `probability` is given. A refused call changes nothing.

        Args:
            query: The arm observed, or a sequence of them with several queries a round.
            reward: Its reward in [0, 1], or a sequence of theirs.
            played: The arm played; give it exactly when the policy has `observe_played`.
            played_reward: That arm's reward.
            probability: The chance with which `query` was picked, or a sequence of
                theirs: for a line of a log, or a late reading. It stands for ``q[query]``
                in the weight of that reading, and then no `choose` is needed.
        """
        r, b = self._r, self._b
        queries = self._each("query", query)
        rewards = self._each("reward", reward)
        seen = [_checks.whole("query", arm, 0, self.arms - 1) for arm in queries]
        values = [_checks.number("reward", value, 0, 1) for value in rewards]
        if r.observe_played:
            seen.append(_checks.whole("played", played, 0, self.arms - 1))
            values.append(_checks.number("played_reward", played_reward, 0, 1))
        elif played is not None or played_reward is not None:
            raise ValueError(
                f"played={played!r} is of no use to this policy: leave it out, or make the "
                "policy with observe_played=True."
            )
        if r.sees_all and len(set(seen)) < self.arms:
            raise ValueError(f"query={query!r} repeats an arm: give every arm once.")
        chances: Any = 0.0
        with self._turn:
            if probability is not None:
                chances, values = self._weighted(seen, values, probability)
            elif not r.sees_all:
                self._refuse_unless_asked(seen)
            b.seen[:] = seen
            b.rewards[:] = values
            b.chances[:] = chances
            # With a round for each late reading, queries in turn would miss every other arm.
            wanted = r.seen.tolist() if b.asked[0] == stepping.SEEN else []
            is_asked = seen == wanted or sorted(seen) == sorted(wanted)
            is_late = not is_asked and b.missing[seen].all()
            if is_late and not self._weighs(seen):
                self._catch_up()
            else:
                self._end_round(stepping.OBSERVE)
                if wanted and (probability is not None or not is_asked):
                    self._closed[:] = wanted

    def skip(self) -> None:
        """End the round without the reading that `choose` asked for.

        Every arm is judged by the readings that do arrive. The average of the arm's last
        50 or so stands in for the missing one, and an arm that has never been read counts
        as 0. Nothing stands in before the first reading of all. Nor does it for
        `FollowTheLeader`, `GreedyRoundRobin`, `ChangeDetector` and `ThompsonSampling`, which
        move on to other arms by themselves. A subclass of these must move on too.
        """
        with self._turn:
            if self._closed and (self._b.missing.any() or self._b.late.any()):
                raise ValueError(
                    f"`choose` asked for {self._closed}, but a reading that may be late has "
                    "ended that round: hand late readings in before `choose`, or after "
                    "`skip`. To let an idle round pass, call `choose` first."
                )
            stands_in = self.policy._needs_stand_ins or self._weighs(self._r.seen.tolist())
            self._end_round(stepping.STAND_IN if stands_in else stepping.SKIP)

    def save(self, path: _files.PathLike) -> None:
        """Write the learner to a JSON file, atomically. `load_learner` reads it back."""
        document = {
            "format": FORMAT,
            "format_version": VERSION,
            "policy": identity.describe(self.policy),
            "built_in": self._built_in,
            **self._snapshot(),
        }
        _files.write(path, json.dumps({**document, "sha256": checksum(document)}) + "\n")

    def __reduce__(self) -> tuple[Any, ...]:
        if type(self) is not Learner:
            raise TypeError(
                f"A copy of {type(self).__name__} would be a bare Learner: keep a Learner in "
                "an attribute of your class, and do not subclass it."
            )
        return restore, (self.policy, self._snapshot())

    def _each(self, name: str, value: Any) -> Any:
        count = self._r.queried.size
        if not isinstance(value, (tuple, list, range)) and not getattr(value, "ndim", 0):
            value = (value,)
        if len(value) != count:
            raise ValueError(f"{name} has {len(value)} entries: give {count}, one a query.")
        return value

    def _weighs(self, seen: list[int]) -> bool:
        """Whether what it learns from these arms depends on q."""
        if not self._own_update:
            return bool(self.policy._weighs_readings)
        return self._reads_q(seen) or probes.reads_a_kept_q(self, seen)

    def _reads_q(self, seen: list[int]) -> bool:
        """Whether a user's `update` has been found to use its argument `q`."""
        self._has_read_q = self._has_read_q or probes.reads_its_q(self, seen)
        return self._has_read_q

    def _refuse_unless_asked(self, seen: list[int]) -> None:
        asked, count = self._b.asked.item(), self._r.queried.size
        wanted = self._r.seen.tolist() if asked == stepping.SEEN else []
        if seen == wanted or asked == stepping.ANYTHING or not self._weighs(seen):
            return
        if sorted(seen[:count]) != sorted(wanted[:count]):
            what = f"asked for {wanted[:count]}" if wanted else "was not called"
            raise ValueError(
                f"The reading is of {seen[:count]}, but `choose` {what} in this round, so "
                "it would get the wrong weight. Give the arm that `choose` returns, or "
                "else give probability=, the chance with which this arm was picked. A "
                "late reading ends the round too, so hand it in before `choose`."
            )
        if seen[count:] != wanted[count:]:
            raise ValueError(
                f"played={seen[-1]}, but `choose` named arm {wanted[-1]}, so its reward "
                "would get the wrong weight: give that arm, or `skip` the round."
            )

    def _weighted(
        self, seen: list[int], rewards: list[float], probability: Any
    ) -> tuple[list[float], list[float]]:
        """One chance an arm, and rewards, with which each reading gets its own weight.

        `update` has one q an arm. So where an arm's readings have different chances, each
        is replaced by their weighted mean, with the chances' harmonic mean. The sums of
        1/chance and of reward/chance stay the same, and the library's estimates use no more.
        """
        if self._r.observe_played:
            raise ValueError(
                f"probability={probability!r} cannot weight the played arm's reward: "
                "leave it out, or make the policy with observe_played=False."
            )
        given = self._each("probability", probability)
        given = [
            _checks.number("probability", chance, _LEAST_CHANCE, 1) for chance in given
        ]
        if self.policy._needs_own_q or self._own_update:
            self._refuse_unless_own_q(seen, given)
        chances = dict(zip(seen, given))
        mixed = {arm for arm, chance in zip(seen, given) if chance != chances[arm]}
        if not (mixed and self._weighs(seen)):
            return given, rewards
        if self._own_update:
            raise ValueError(
                f"probability={probability!r} gives one arm two chances, but your `update` "
                "gets one q an arm: give those readings in separate rounds."
            )
        pooled = np.array(rewards)
        for arm in mixed:
            readings = np.equal(seen, arm)
            weights = 1 / np.array(given)[readings]
            chances[arm] = 1 / weights.mean()
            pooled[readings] = np.average(pooled[readings], weights=weights)
        return [chances[arm] for arm in seen], pooled.tolist()

    def _refuse_unless_own_q(self, seen: list[int], chances: list[float]) -> None:
        if all(map(math.isclose, chances, self._r.q[seen])):
            return
        cls = type(self.policy).__name__
        if self.policy._needs_own_q:
            raise ValueError(
                f"probability={chances} is not this learner's own q, and {cls} sizes its "
                "bets by q, so it cannot learn from a log or a late reading: give the "
                "reading that `choose` asked for in the same round, or use "
                "GreedyRoundRobin or DecoupledTsallisINF."
            )
        if not self._reads_q(seen) and probes.reads_a_kept_q(self, seen):
            raise ValueError(
                f"probability={chances} would have no effect, since {cls}.update uses a "
                "copy of q from its state: divide by its argument `q`."
            )
        if probes.reads_every_q(self, seen):
            raise ValueError(
                f"probability={chances} is not this learner's own q, and {cls}.update uses "
                "the q of every arm, as a bonus does. One arm would get the wrong share: "
                "give only readings that `choose` asks for, or drop the bonus."
            )

    def _catch_up(self) -> None:
        """Take a late reading within this round, and let p and q show it if they may."""
        self._take(stepping.CATCH_UP)
        is_chosen = self._b.asked[0] == stepping.SEEN
        # A user's `distributions`, or one that goes with weights, may not bear a second call.
        is_users = is_overridden(self.policy, "distributions")
        if is_chosen or is_users or self.policy._weighs_readings:
            return
        # The state stays as it is, or each late reading would get the same coin.
        with state.undone(state.memory(vars(self._s).values())):
            self._take(stepping.PREPARE)

    def _end_round(self, action: int) -> None:
        if self.round - 1 == self.horizon:
            warnings.warn(
                f"Round {self.round} is past the horizon. The learner carries on, but a "
                "policy tuned to its horizon has no guarantee there: start a new one.",
                stacklevel=3,
            )
        self._take(action)

    def _take(self, action: int) -> None:
        # A user's kernel may fail half-way, and a refused call must change nothing.
        before = b"".join(self._at_risk)
        try:
            fault = self._step(self._act, self._s, self._r, self._b, action)
            if fault:
                raise ValueError(
                    explain(fault, self.round, self._r, None, self.policy, None)
                )
        except Exception as error:
            state.put_back(self._at_risk, before)
            if isinstance(error, IndexError):
                ahead = "A live learner also prepares the round after its last."
                raise ValueError(f"{explain_index((self.policy,))} {ahead}") from None
            raise

    def _jump(self, t: int, **arrays: Floats) -> None:
        """Stand before round t with these arrays in the state."""
        for name, values in arrays.items():
            getattr(self._s, name)[...] = values
        self._b.round[0] = t
        self._take(stepping.PREPARE)

    def _arrays(self) -> dict[str, dict[str, np.ndarray]]:
        """All that a saved learner must hold: the policy's state, and the coming round."""
        scratch = self.policy._scratch if self._built_in else ()
        changing = {
            name: value
            for name, value in vars(self._s).items()
            if state.is_mutable(value) and name not in scratch
        }
        coming = {name: getattr(self._r, name) for name in ("p", "q", "rng")}
        if not self._built_in:  # its `sense` may go by the last queries
            coming["seen"] = self._r.seen
        readings = {name: getattr(self._b, name) for name in stepping.READINGS}
        return {"state": changing, "coming": coming, "readings": readings}

    def _snapshot(self) -> dict[str, Any]:
        with self._turn:
            numbers = "arms", "horizon", "seed", "round", "switches"
            snapshot = {name: getattr(self, name) for name in numbers}
            last_play, asked = self._b.last_play.item(), self._b.asked.item()
            snapshot["last_play"] = None if last_play < 0 else last_play
            if asked != stepping.ANYTHING:
                snapshot["asked"] = self._r.seen.tolist() if asked else None
            if self._constants:
                self._refuse_random_constants()
                snapshot["sums"] = self._constants
            for group, arrays in self._arrays().items():
                snapshot[group] = {name: array.tolist() for name, array in arrays.items()}
        return snapshot

    def _refuse_random_constants(self) -> None:
        again = _constants(self.policy._initial(self.arms, self.horizon))
        if json.dumps(again) != json.dumps(self._constants):
            raise ValueError(
                f"{type(self.policy).__name__}.setup gives other numbers at each call, and "
                "they would not be restored: keep each random one in a writable array."
            )

    def _load(self, snapshot: dict[str, Any]) -> None:
        for name, then in snapshot.get("sums", {}).items():
            if not np.isclose(self._constants[name], then, 1e-9, 0):
                raise ValueError(f"its `setup` now gives another {name!r}")
        b = self._b
        b.round[0] = _checks.whole("round", snapshot["round"])
        b.switches[0] = _checks.whole("switches", snapshot.get("switches", 0), 0)
        if snapshot.get("last_play") is not None:
            b.last_play[0] = snapshot["last_play"]
        if "asked" not in snapshot:
            b.asked[0] = stepping.ANYTHING
        elif snapshot["asked"] is not None:
            b.asked[0] = stepping.SEEN
            last = self.arms - 1
            self._r.seen[:] = [
                _checks.whole("asked", j, 0, last) for j in snapshot["asked"]
            ]
        groups = self._arrays()
        if "readings" not in snapshot:
            del groups["readings"]
        for group, optional in ("state", self.policy._scratch), ("coming", ["seen"]):
            for name in set(optional) - snapshot[group].keys():
                groups[group].pop(name, None)
        for group, arrays in groups.items():
            for name, array in arrays.items():
                stored = np.array(snapshot[group][name], array.dtype)
                if stored.shape != array.shape and (stored.size or array.size):
                    raise ValueError(f"{name} has shape {stored.shape}, not {array.shape}")
                array[...] = stored.reshape(array.shape)


def _constants(initial: dict[str, Any]) -> dict[str, float]:
    """The numbers of `setup`, and a weighted sum of each of its read-only arrays.

    The weights are irregular, so that moving entries about changes the sum. A hash would
    also change with the last digits, which differ between machines.
    """

    def weighted_sum(value: Any) -> float:
        finite = np.nan_to_num(np.ravel(value), nan=2**0.5, posinf=3**0.5, neginf=-(3**0.5))
        return float(finite @ (1 + np.sin(np.arange(finite.size)) / 2))

    return {name: weighted_sum(x) for name, x in initial.items() if not state.is_mutable(x)}


def restore(policy: Any, snapshot: dict[str, Any]) -> Learner:
    learner = Learner(policy, snapshot["arms"], snapshot["horizon"], snapshot["seed"])
    learner._load(snapshot)
    return learner


def checksum(document: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()
