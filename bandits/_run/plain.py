"""Learners in plain Python, played by the compiled loop one round at a time."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import index
from types import SimpleNamespace
from typing import Any, Protocol
from weakref import WeakKeyDictionary

import numpy as np

from .. import _checks
from .._engine import loop, state
from .._engine.diagnosis import explain_strays
from .._engine.jit import strict_kernel
from .._engine.live import Learner
from .._engine.numerics import Floats, Ints, State, copy, fill
from .copying import Mould, mould
from .experiment import Experiment, Pacer, Report, Results
from .independence import contents, drawing, forget, parts, reversed_arms, uncopied

EVIDENCE = "_evidence"  # beside the results: that of each replicate
SOUND_STATE = (
    "Keep all that changes in the learner that `start` returns. Draw only from a generator "
    "that `start` makes from its seed, such as `np.random.default_rng(seed)`."
)
_NEXT_SEED = 2654435761  # 2³² over the golden ratio: nearby seeds' sequences stay apart
_REPORT_SECONDS = 0.05  # how often a replicate that waits for its turn can be stopped
_ROUNDED = 1e-5  # how far from 1 the sum of a law may be
_LAWS = ("p", "q")
_spoilt: WeakKeyDictionary[type, set[tuple[str, str]]] = WeakKeyDictionary()


class Plain(Protocol):
    def start(self, arms: int, horizon: int, seed: int, /) -> Any: ...


@dataclass
class Evidence:
    """What replicates leave behind, for the faults that no single one of them can show."""

    generators: dict[str, Any] = field(default_factory=dict)  # those drawn from, by state
    strays: Any = 0.0  # see `tally.strays`


def refuse_misread(policy: Any) -> None:
    """Refuse a class that means something else by the names that a run goes by."""
    cls = type(policy).__name__
    for name, wanted in ("start", "arms, horizon, seed"), ("observe", "query, reward"):
        if callable(method := getattr(policy, name, None)):
            _checks.order(
                f"{cls}.{name}", list(inspect.signature(method).parameters), wanted
            )
    queries = getattr(policy, "queries", 1)
    if str(queries) != "all":
        try:
            _checks.parameter("queries", queries)
        except ValueError as error:
            raise ValueError(
                f"{cls}.{error} If it is not the number of queries a round, rename it."
            ) from None


def _relay(s: State, r: State, t: int, steps: int) -> int:
    """Stand for `loop.act`, with the play and the queries that are in ``s.chosen``."""
    if steps & loop.CHOOSE:
        r.play[0] = s.chosen[0]
        r.seen[-1] = s.chosen[0]  # unless the played arm is seen, the last query follows
        copy(s.chosen[1:], r.queried)
        s.wrong[0] = not _settle(r.p, s.given[0], r.play)
        s.wrong[1] = not _settle(r.q, s.given[1], r.queried)
        if s.wrong[0]:  # `play_round` will refuse it; until then the loop needs a true law
            _settle(r.p, False, r.play)
    return loop.DONE


@strict_kernel
def _settle(law: Floats, given: bool, chosen: Ints) -> bool:
    """Put a law that was not given on the arms chosen. Say whether it allows them."""
    if not given:
        fill(law, 0.0)
        for arm in chosen:
            law[arm] += 1 / chosen.size
    return loop.accept(law, _ROUNDED) and law[chosen[0]] > 0


@contextmanager
def _turn(report: Report) -> Iterator[None]:
    """Let one replicate run at a time in a process: two might use the same global."""
    lock = state.lock("plain learners")
    while not lock.acquire(timeout=_REPORT_SECONDS):
        report(0)
    try:
        yield
    finally:
        lock.release()


class PlainExperiment(Experiment):
    overhead = 20_000
    _act = staticmethod(_relay)
    _binding = None
    _has_begun = False

    def set_up(self, replicates: int) -> "PlainExperiment":
        """Keep the policy as it is now. Making a sweep's later points may alter it."""
        try:
            return replace(self, policy=self._mould.cast())
        except Exception as error:
            fix = "make whatever cannot be pickled in `start`"
            raise self._failure(0, f"Copying it raised {error!r}: {fix}.") from error

    def recordable(self) -> Any:
        world = self.world(0)
        learner = self._start(0, self._copy())
        _Game(self, 0, learner, world, {}).play_round(1)
        return learner

    def compile(self, known: dict[Any, Any]) -> None:
        _Game(self, 0, None, self.world(0), {})

    def run(
        self, batch: range, report: Report = lambda rounds: None, out: Results | None = None
    ) -> Results:
        out = out or self._room_for(batch)
        evidence = np.empty(len(batch), object)
        rows = [
            {name: values[n] for name, values in out.items()} for n in range(len(batch))
        ]
        with _turn(report):
            if not self._has_begun:  # in this process
                forget(self.policy)
                _checks.assign(self, _has_begun=True)
            before = contents(self.policy)
            self._refuse_if_spoilt(before)
            choices, evidence[0] = self._play(batch[0], rows[0], report)
            for n in range(1, len(batch)):
                _, evidence[n] = self._play(batch[n], rows[n], report)
            changed = {name for name, _ in contents(self.policy) - before}
            if not changed <= self._harmless:
                self._refuse_carrying(changed, batch[0], rows[0], choices, report)
        return {**out, EVIDENCE: evidence}

    def __getstate__(self) -> dict[str, Any]:
        """The policy travels as its mould, so that its parts stay tied together."""
        return vars(replace(self, policy=self._mould))

    def check_together(self, batch: range, found: Results, pooled: Evidence) -> None:
        """Add a batch to `pooled`. Refuse the same draws twice, and draws that stray."""
        for replicate, evidence in zip(batch, found[EVIDENCE]):
            pooled.strays = pooled.strays + evidence.strays
            for generator_state, name in evidence.generators.items():
                other = pooled.generators.setdefault(generator_state, replicate)
                if other != replicate:
                    raise self._failure(
                        replicate,
                        f"The generator `{name}` ignores the seed: it made the same draws "
                        f"as in replicate {other}, so they are not independent. {SOUND_STATE}",
                    )
        if message := explain_strays(pooled.strays, self.policy, self.environment):
            raise self._failure(batch[-1], message)

    @cached_property
    def _harmless(self) -> set[str]:
        """The variables outside the learner that change, but only as a log does."""
        return set()

    def _refuse_carrying(
        self, changed: set[str], replicate: int, rows: Results, choices: int, report: Report
    ) -> None:
        """These changes are harmless if a replicate, played again, makes the same choices."""

        def repeats() -> bool:
            again = {name: np.empty_like(row) for name, row in rows.items()}
            repeated, _ = self._play(replicate, again, lambda rounds: report(0))
            same_regret = np.array_equal(rows["pseudo_regret"], again["pseudo_regret"])
            return repeated == choices and same_regret

        before = contents(self.policy)
        if repeats():
            growing = {name for name, _ in contents(self.policy) - before}
            with reversed_arms(self.policy, growing, self.arms) as has_any:
                if not has_any or repeats():
                    self._harmless.update(changed)
                    return
        _spoilt[type(self.policy)] = {x for x in contents(self.policy) if x[0] in changed}
        raise self._carrying(replicate, changed)

    def _refuse_if_spoilt(self, variables: set[tuple[str, str]]) -> None:
        """What a refused run has taught them may change no more, and so go unnoticed."""
        spoilt = _spoilt.get(type(self.policy))
        if spoilt and spoilt <= variables:
            raise self._carrying(0, {name for name, _ in spoilt})

    def _carrying(self, replicate: int, changed: set[str]) -> ValueError:
        return self._failure(
            replicate,
            f"It changes `{'`, `'.join(sorted(changed))}`, which all replicates share, and "
            "it gave two results for one seed. A class attribute, a global or a cache "
            f"carries what was learnt into the next replicate. {SOUND_STATE}",
        )

    def _play(self, replicate: int, rows: Results, report: Report) -> tuple[int, Evidence]:
        """Fill `rows`. Return a hash of the choices, and the evidence."""
        report(0)
        world = self.world(replicate)  # first, since both may seed `np.random`
        policy = self._copy()
        # A generator that `start` makes and is done with may be meant to be fixed, as for
        # a set of random features. So only those that the policy brings are watched there.
        with drawing(policy) as drawn_in_start:
            learner = self._start(replicate, policy)
        game = _Game(self, replicate, learner, world, rows)
        with drawing(learner, new_ones_too=True) as drawn_in_play:
            pacer = Pacer(report)
            self._record(partial(game.play, pacer), learner, rows)
            pacer.report()
        generators = drawn_in_start.by_last_state | drawn_in_play.by_first_state
        return game.choices, Evidence(generators, game.strays)

    @cached_property
    def _uncopied(self) -> list[Any]:
        return uncopied(self.policy)

    @cached_property
    def _mould(self) -> Mould:
        """The policy, still tied to any part of the world that it holds."""
        return mould(self.policy, self._uncopied + self._worlds_parts)

    @cached_property
    def _worlds_parts(self) -> list[Any]:
        return parts(self.environment, self.policy) if self.first_world else []

    def _copy(self) -> Any:
        """A run's own policy, with a copy of the world as its last `setup` left it."""
        if self._mould.shares(self._worlds_parts):
            return mould(self.policy, self._uncopied).cast()
        return self._mould.cast()

    def _start(self, replicate: int, policy: Any) -> Any:
        seed = (self.seed + replicate * _NEXT_SEED) % 2**32
        try:
            learner = policy.start(self.arms, self.horizon, seed)
        except Exception as error:
            message = f"`start(arms, horizon, seed)` raised {error!r}."
            raise self._failure(replicate, message) from error
        if not (hasattr(learner, "choose") and hasattr(learner, "observe")):
            fix = "return an object with `choose` and `observe`"
            raise self._failure(replicate, f"`start` returned {learner!r}: {fix}.")
        return learner


class _Game:
    """One replicate: a learner, joined to the compiled environment."""

    def __init__(
        self,
        experiment: PlainExperiment,
        replicate: int,
        learner: Any,
        e: State,
        rows: Results,
    ) -> None:
        self.learner = learner
        self.choices = 0  # a hash of all so far
        self._experiment = experiment
        self._replicate = replicate
        self._laws = _LAWS if "q" in rows else _LAWS[:1]  # q is read only to be recorded
        feedback = SimpleNamespace(coupled=False, **_manner(experiment.policy, learner))
        self._r = r = state.for_policy(feedback, experiment.arms, 0, 0)
        self._s = s = state.pack(
            {
                "chosen": np.zeros(1 + r.queried.size, np.int64),  # the play, then queries
                "given": np.zeros(len(_LAWS), bool),
                "wrong": np.zeros(len(_LAWS), bool),
            }
        )
        w = experiment._workspace(replicate, rows)
        self.strays = w.strays
        self._step = experiment._join(replicate, s, r, e, w)

    def play(self, pacer: Pacer, first: int, last: int) -> None:
        for t in range(first, last + 1):
            self.play_round(t)
            pacer.count(1)  # any round may be a slow one

    def play_round(self, t: int) -> None:
        s, r = self._s, self._r
        try:
            choice = self.learner.choose()
            laws = [getattr(self.learner, name, None) for name in self._laws]
        except Exception as error:
            raise self._refusal(t, f"`choose` raised {error!r}.") from error
        arms = self._arms(t, choice)
        self.choices = hash((self.choices, *arms))
        s.chosen[:] = arms
        for n, (law, room) in enumerate(zip(laws, (r.p, r.q))):
            s.given[n] = law is not None
            if law is not None:
                _take(law, room)

        self._step(t, t)
        if s.wrong[0] or s.wrong[1]:
            n = s.wrong.argmax()
            raise self._refusal(
                t,
                f"`{_LAWS[n]}` is {laws[n]!r:.200}: give {r.p.size} probabilities that sum "
                "to 1 and allow the arm chosen, or use another name.",
            )

        rewards = r.rewards.tolist()
        played = {}
        if r.observe_played:
            played = {"played": arms[0], "played_reward": rewards.pop()}
        reward = tuple(rewards) if _is_sequence(choice[1]) else rewards[0]
        try:
            self.learner.observe(choice[1], reward, **played)
        except Exception as error:
            raise self._refusal(t, f"`observe` raised {error!r}.") from error

    def _arms(self, t: int, choice: Any) -> list[int]:
        """The arm to play, and then those to query."""
        k, count = self._r.p.size, self._r.queried.size
        try:
            play, query = choice[:]
            # The slice refuses an iterator, which would reach `observe` used up.
            queries = query[:] if _is_sequence(query) else [query]
            arms = [index(play), *map(index, queries)]
        except (TypeError, ValueError, LookupError):
            arms = []
        if len(arms) == 1 + count and min(arms) >= 0 and max(arms) < k:
            return arms
        wanted = "query" if count == 1 else f"a tuple of {count} queries"
        fix = f"return (play, {wanted}), with arms from 0 to {k - 1}"
        fix += ". For more queries, set `queries` on the class that has `start`"
        raise self._refusal(t, f"`choose` returned {choice!r}: {fix}.")

    def _refusal(self, t: int, message: str) -> ValueError:
        return self._experiment._failure(self._replicate, f"In round {t}, {message}")


def _manner(policy: Any, learner: Any) -> dict[str, Any]:
    """What a learner sees and how it draws its play, as a `Policy` would say it."""
    if type(learner) is Learner and "choose" not in vars(learner):
        for name in "queries", "observe_played":
            inner = getattr(learner.policy, name)
            if getattr(policy, name, inner) != inner:
                raise ValueError(
                    f"{type(policy).__name__} sets `{name}`, but the learner that it starts "
                    f"has {name}={inner!r}: give the option to that learner's policy."
                )
        names = "observe_played", "_draws_afresh", "_draws_unseen", "_learns_of_play"
        manner = {name: getattr(learner.policy, name) for name in ("queries", *names)}
        if np.any(getattr(policy, "sticky", False)):
            return manner | {"_draws_afresh": False, "_learns_of_play": True}
        return manner
    holders = policy, learner, getattr(learner, "policy", None)
    is_sticky = any(np.any(getattr(holder, "sticky", False)) for holder in holders)
    sees_play = any(
        getattr(holder, "observe_played", False) for holder in (policy, learner)
    )
    return {
        "queries": getattr(policy, "queries", 1),
        "observe_played": sees_play,
        "_draws_afresh": False,
        "_draws_unseen": True,
        "_learns_of_play": is_sticky or sees_play,
    }


def _is_sequence(query: Any) -> bool:
    return bool(getattr(query, "ndim", not hasattr(query, "__index__")))


def _take(law: Any, room: Floats) -> None:
    """Copy one number an arm. Anything else leaves what no distribution has."""
    try:
        room[:] = law if len(law) == room.size else -1
    except (TypeError, ValueError):
        room[:] = -1
