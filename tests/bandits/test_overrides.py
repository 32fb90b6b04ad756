"""What a subclass changes is what runs, or else it is refused by name."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, make_dataclass, replace
from math import sqrt
from pathlib import Path
from types import ModuleType

import numba
import numpy as np
import pytest
from scipy.optimize import brentq

from bandits import environments, load_learner, policies, simulate, source
from bandits._engine import jit
from bandits._engine.tsallis import tsallis_argmin

Tsallis, Algorithm1 = policies.DecoupledTsallisINF, policies.DecoupledExp3
ARMS = environments.Bernoulli([0.2, 0.4, 0.8])


def run(policy, horizon=300, world=ARMS, **how):
    runs = simulate(policy, world, horizon, 1, record=["p", "q"], **how)
    return runs.isel(policy=0, replicate=0, drop=True)


def test_no_change_to_any_public_class_is_lost():
    script = Path(__file__).with_name("every_override.py")
    settings = {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(script.parents[2])}
    printed = subprocess.check_output([sys.executable, script], env=os.environ | settings)
    # These take effect, but cannot alter a run.
    assert json.loads(printed) == [
        "GLRklUCB.coupled",  # with all of p = q on one arm, the query is the play anyway
        "GLRklUCB.delta",  # no alarm is raised in so short a run
        "GLRklUCB.mean",  # a mean of no looks has no weight
        "RoundRobin.coupled",
        "ThompsonSampling.coupled",
        "UCB.mean",
    ]


def test_the_printed_class_is_the_one_that_runs():
    assert set(Tsallis().setup(3, None)) == {"alpha", "eta", "L", "z"}
    for policy in Algorithm1, policies.DecoupledExp3S, Tsallis:
        for name in "setup", "distributions", "update":
            method = getattr(policy, name)
            if name == "setup":
                method = method.__wrapped__  # which only notes what it returns
            assert method.__closure__ is None
            assert f"def {method.__code__.co_name}(" in source(policy, name)


@dataclass(frozen=True)
class Scheduled(Tsallis):
    power: float = 0.0

    def setup(self, arms, horizon):
        return super().setup(arms, horizon) | {"power": float(self.power)}

    @staticmethod
    def distributions(s, t, p, q, rng):
        Tsallis.distributions_for(s, own_rate(t, s.power), p, q, rng)


def own_rate(t, power):
    return 0.05 / t**power * (2 if t > 2500 else 1)


def tsallis_p(L, eta):
    def p(z):
        return (z + eta / 3 * (L - L.min())) ** -3

    return p(brentq(lambda z: p(z).sum() - 1, 1 - 1e-9, len(L), xtol=1e-15))


@pytest.mark.parametrize("power", [0, 0.3, 2])
def test_a_schedule_of_ones_own_holds_in_every_round(power, tmp_path):
    policy, rounds = Scheduled(power=power), [2, 2048, 2049, 2501, 5000]
    rewards = ARMS.sample(5000)
    simulated = run(policy, 5000, environments.Table(rewards), checkpoints=rounds)
    learner, L = policy.start(3, seed=0), np.zeros(3)
    for t, row in enumerate(rewards, 1):
        if t in rounds:
            learner.save(tmp_path / "saved")
            learner = load_learner(tmp_path / "saved", policy)
            expected = tsallis_p(L, own_rate(t, power))
            np.testing.assert_allclose(learner.p, expected, rtol=1e-9)
            np.testing.assert_allclose(simulated.p.sel(round=t), expected, rtol=1e-9)
        query = learner.choose()[1]
        L[query] += (1 - row[query]) / learner.q[query]
        learner.observe(query, row[query])


WITH_SCHEDULES = [Tsallis, policies.TsallisINF, policies.PerturbedLeader]


@pytest.mark.parametrize("base", WITH_SCHEDULES)
def test_learning_rate_is_refused_with_an_upgrade_step_that_works(base):
    class Old(base):
        def learning_rate(self, arms, t):
            return super().learning_rate(arms, t) / 2

    class New(base):
        @staticmethod
        def distributions(s, t, p, q, rng):
            base.distributions_for(s, s.eta / np.sqrt(t) / 2, p, q, rng)

    step = f"in a kernel.*{base.__name__}.distributions_for"
    for attempt in lambda: run(Old()), lambda: Old().start(3):
        with pytest.raises(ValueError, match=f"Old overrides `learning_rate`.*{step}"):
            attempt()
    np.testing.assert_allclose(run(New()).q, run(base(step=0.5)).q, rtol=1e-9)


@pytest.mark.parametrize("base", WITH_SCHEDULES[:2])
def test_a_restarted_learner_is_a_new_one_centres_and_all(base):
    class Restarting(base):
        @staticmethod
        def distributions(s, t, p, q, rng):
            if t == 501:
                s.L[:] = 0.0
            base.distributions(s, (t - 1) % 500 + 1, p, q, rng)

    old, new = (kind(reduced_variance=True).start(3, seed=0) for kind in (Restarting, base))
    for _ in range(500):
        old.observe(old.choose()[1], 0.5)
    for row in ARMS.sample(400):
        arm = new.choose()[1]
        old.observe(arm, row[arm], probability=old.q[arm])
        new.observe(arm, row[arm])
    np.testing.assert_allclose(old.p, new.p, rtol=1e-8)


@pytest.mark.parametrize(
    ("option", "value"), [("step", 0.25), ("sticky", True), ("reduced_variance", True)]
)
def test_a_field_named_like_an_option_is_that_option(option, value):
    def setup(self, arms, horizon):
        mine = (
            self.step + self.sticky + self.reduced_variance
        )  # reading one changes nothing
        return Tsallis.setup(self, arms, horizon) | {"mine": mine}

    fields, members = [(option, type(value), value)], {"setup": setup}
    mine = make_dataclass("Mine", fields, bases=(Tsallis,), namespace=members, frozen=True)
    record = ["p", "switches"]
    runs = simulate([mine(), Tsallis(**{option: value})], ARMS, 300, 2, record=record)
    for name in record:
        np.testing.assert_allclose(*runs[name], rtol=1e-9)


@pytest.mark.parametrize("centred", [False, True])
def test_the_printed_setup_is_all_that_the_kernels_need(centred):
    class Copied(Tsallis):
        def setup(self, arms, horizon):
            eta, z = self.learning_rate(arms, 1), np.array([arms ** (1 / 3)])
            return {"alpha": 2 / 3, "eta": eta, "L": np.zeros(arms), "z": z}

    mine, ours = (run(kind(reduced_variance=centred)) for kind in (Copied, Tsallis))
    np.testing.assert_allclose(mine.p, ours.p, rtol=1e-9)


def test_centring_is_refused_with_an_update_of_ones_own():
    class Own(Tsallis):
        update = staticmethod(policies.Uniform.update)

    with pytest.raises(ValueError, match="own `update`"):
        run(Own(reduced_variance=True))


def test_a_coupled_subclass_must_keep_q_equal_to_p():
    class Mixed(policies.TsallisINF):
        @staticmethod
        def distributions(s, t, p, q, rng):
            policies.TsallisINF.distributions(s, t, p, q, rng)
            p[:] = 0.9 * p + 0.1 / p.size

    with pytest.raises(ValueError, match="Mixed is coupled.*q is not p"):
        run(Mixed())


class Retyped(Algorithm1):
    """Algorithm 1 with its weights in an array of its own, which a restart must reset."""

    def setup(self, arms, horizon):
        eta, beta, gamma = self.tuning(arms, horizon)
        return {"eta": eta, "beta": beta, "gamma": gamma, "w": np.ones(arms)}

    @staticmethod
    def distributions(s, t, p, q, rng):
        for j in range(p.size):
            p[j] = (1 - s.gamma) * s.w[j] / s.w.sum() + s.gamma / p.size
            q[j] = sqrt(p[j])
        q /= q.sum()

    @staticmethod
    def update(s, t, seen, rewards, q):
        for j in range(q.size):
            s.w[j] *= np.exp(s.eta * (s.beta + rewards[0] * (j == seen[0])) / q[j])


def test_variants_wrap_the_kernels_of_the_final_class():
    options = {"mu": "doubling", "bonus": 0.1, "query": [0.5, 0.3, 0.2]}
    mine = simulate(Retyped(**options), ARMS, 1000, 1, record=["p", "q", "stage"])
    ours = run(Algorithm1(**options), 1000)
    assert mine.stage[0, 0, -1] >= 1
    np.testing.assert_allclose(mine.q[0, 0, -1], options["query"])
    np.testing.assert_allclose(mine.p[0, 0], ours.p, rtol=1e-9)


def test_a_kernel_can_call_its_parents_by_name():
    class Uniformly(Tsallis):
        @staticmethod
        def distributions(s, t, p, q, rng):
            policies.DecoupledTsallisINF.distributions(s, t, p, q, rng)
            q[:] = 1 / q.size

    np.testing.assert_allclose(run(Uniformly()).p, run(Tsallis(query="uniform")).p)


def test_means_that_a_subclass_changes_are_never_taken_to_be_steady():
    class Fading(environments.Bernoulli):
        @staticmethod
        def fill_means(s, t, mean, rng):
            returned = environments.Bernoulli.fill_means(s, t, mean, rng)
            mean[0] = 1.0 if t < 150 else 0.0
            return returned

    runs = run(policies.Uniform(), 200, Fading([0.5, 0.5]), checkpoints=[200])
    assert runs.pseudo_regret.item() == pytest.approx((149 - 51) / 4)


@pytest.mark.parametrize(
    "option", [{"query": "uniform"}, {"sticky": True}, {"queries": 2}], ids=str
)
def test_a_setup_cannot_borrow_an_option_that_would_be_lost(option):
    class Borrows(Tsallis):
        def setup(self, arms, horizon):
            return Tsallis.setup(replace(self, **option), arms, horizon)

    with pytest.raises(ValueError, match="which would be lost"):
        Borrows().start(3)


@pytest.mark.parametrize("L", [np.zeros(2), np.zeros(4), np.zeros(3, int)])
def test_inherited_kernels_refuse_an_array_that_does_not_fit(L):
    class Misfit(Tsallis):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"L": L}

    with pytest.raises(ValueError, match="Misfit.setup returned 'L'"):
        run(Misfit())


def test_inherited_kernels_check_their_indices():
    class Endless(environments.Bernoulli):
        def setup(self, horizon, rng):
            values = super().setup(horizon, rng)
            values["switches"][1:] = 5
            return values

    with pytest.raises(ValueError, match="Endless indexed past the end"):
        run(policies.Uniform(), world=Endless([0.1, 0.2]))


def test_an_unchecked_class_is_compiled_as_the_librarys_own(monkeypatch):
    class Trusted(Tsallis):
        checked = False

        @staticmethod
        def distributions(s, t, p, q, rng):
            Tsallis.distributions(s, t, p, q, rng)

    class Allocates(policies.Uniform):
        checked = False

        @staticmethod
        def distributions(s, t, p, q, rng):
            room = np.empty(p.size)
            x = tsallis_argmin(np.zeros(p.size), 1.0, 0.5, np.ones(1), p, room)
            q[:] = x * x

    monkeypatch.setattr(jit, "guarded", None)
    world = environments.GoodSet(100, 0.2)
    assert run(Trusted(), world=world).equals(run(Tsallis(), world=world))
    np.testing.assert_allclose(run(Allocates(), 10**4).q, 1 / 3)


def test_an_edited_helper_is_rebuilt_however_deep_it_lies():
    scope = {"__name__": "deep", "ARM": 0}
    exec("def favourite(): return ARM", scope)
    package, package.inner = ModuleType("deep"), ModuleType("deep.inner")
    package.inner.favourite = numba.njit(scope["favourite"])

    class Deep(policies.Uniform):
        @staticmethod
        def distributions(s, t, p, q, rng):
            p[package.inner.favourite()] = q[package.inner.favourite()] = 1

    for scope["ARM"] in 0, 1:
        assert Deep().start(2).p.argmax() == scope["ARM"]


def test_single_precision_is_a_distribution():
    class Single(policies.Uniform):
        @staticmethod
        def distributions(s, t, p, q, rng):
            p[:] = q[:] = np.float32(1 / 3)

    assert Single().start(3).p.sum() == pytest.approx(1, abs=1e-15)


def test_a_field_may_only_label_what_the_constructor_made_of_it():
    @dataclass(frozen=True, eq=False, kw_only=True)
    class Labelled(environments.Bernoulli):
        gap: float

        def setup(self, horizon, rng):
            return super().setup(horizon, rng)

    assert Labelled([0.5, 0.25], gap=0.25).sample(1, expected=True).tolist() == [
        [0.5, 0.25]
    ]


def test_an_unrelated_setup_does_not_hide_a_setting_that_nothing_reads():
    class Counting(policies.DecoupledExp3):
        eta = 0.5

        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"count": np.zeros(1)}

    class Reading(Counting):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"eta": self.eta}

    with pytest.raises(ValueError, match="defines `eta`"):
        Counting().start(2, 1000)
    assert Reading().start(2, 1000)._s.eta == 0.5


@pytest.mark.parametrize(
    "lender", [policies.DecoupledTsallisINF(query=1.0), policies.Hedge()], ids=repr
)
def test_a_field_of_the_same_name_does_not_carry_a_borrowed_option(lender):
    class Borrowing(policies.Policy):
        query = 1.0
        distributions = staticmethod(lender.distributions)
        update = staticmethod(lender.update)

        def setup(self, arms, horizon):
            return lender.setup(arms, horizon)

    with pytest.raises(ValueError, match="would be lost"):
        Borrowing().start(2, 1000)


@pytest.mark.parametrize("option", [{"queries": 2}, {"observe_played": True}], ids=str)
def test_more_feedback_is_refused_for_an_update_that_drops_it(option):
    class First(policies.DecoupledTsallisINF):
        @staticmethod
        def update(s, t, seen, rewards, q):
            s.L[seen[0]] += (1 - rewards[0]) / q[seen[0]]

    assert First().start(3, 100).round == 1
    with pytest.raises(ValueError, match=r"never from `rewards\[1\]`"):
        First(**option).start(3, 100)


def test_more_feedback_is_refused_for_an_update_that_loses_a_repeated_arm():
    class Vectorised(policies.DecoupledTsallisINF):
        @staticmethod
        def update(s, t, seen, rewards, q):
            s.L[seen] += (1 - rewards) / q[seen]

    with pytest.raises(ValueError, match="seen twice"):
        Vectorised(queries=3).start(3, 100)
