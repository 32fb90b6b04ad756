"""The state that a subclass shares with its parent's kernels means what the API says."""

import copy
import inspect
import re

import numpy as np
import pytest
from scipy import special

from bandits import environments, policies, simulate

Detector, Greedy = policies.ChangeDetector, policies.GreedyRoundRobin
Thompson, Window = policies.ThompsonSampling, policies.SlidingWindowUCB
TWO = environments.Bernoulli([1.0, 0.0])
NEEDED = {"segments": 2, "window": 5}


def examples():
    for kind in map(vars(policies).get, policies.__all__):
        if hasattr(kind, "setup") and not inspect.isabstract(kind):
            wanted = inspect.signature(kind).parameters
            yield kind(**{name: x for name, x in NEEDED.items() if name in wanted})


@pytest.mark.parametrize("policy", [*examples()], ids=lambda policy: type(policy).__name__)
def test_each_entry_is_listed_or_private(policy):
    listed = set(re.findall(r"``(?:s\.)?(\w+)", policy.__doc__.partition("State:")[2]))
    assert set(policy.setup(3, 1000)) <= listed | set(policy._private)


def test_a_private_entry_cannot_be_replaced():
    class Clashing(policies.DecoupledTsallisINF):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"z": np.zeros(1)}

    class Outage(environments.Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng) | {"switches": np.array([3, 5])}

    with pytest.raises(ValueError, match="replaces 'z'"):
        simulate(Clashing(), TWO, 10)
    with pytest.raises(ValueError, match="replaces 'switches'"):
        simulate(policies.Uniform(), Outage([1.0, 0.0]), 10)


def test_an_environments_fields_are_checked_without_the_parents_post_init():
    class Unchecked(environments.Drifting):
        def __post_init__(self):
            pass

    with pytest.raises(ValueError, match="budget=-1"):
        simulate(policies.Uniform(), Unchecked(2, -1), 10)


def test_thompsons_update_rounds_a_reward_at_random_whoever_chooses():
    class InTurn(Thompson):
        @staticmethod
        def distributions(s, t, p, q, rng):
            p[:] = q[:] = 1 / p.size

    world = environments.Table(np.full((4000, 2), 0.25))
    end = simulate(InTurn(), world, 4000, 1, record="a").sel(round=4000)
    assert end.a.sum() == pytest.approx(1000, abs=120)  # 4.4 deviations


@pytest.mark.parametrize("parent", [policies.Exp3, policies.Exp3P, policies.DecoupledExp3])
def test_log_weights_are_left_as_a_subclass_wrote_them(parent):
    class Counting(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            s.log_w[0] += 100.0
            s.log_w[1] = 100.0 * t - 1

    runs = simulate(Counting(), TWO, 500, 1, record=["log_w", "gamma"])
    end = runs.sel(round=500).squeeze()
    assert end.log_w.values.tolist() == [50_000, 49_999]
    learner = Counting().start(2, 500, seed=0)
    for _ in range(40):
        learner.observe(learner.choose()[1], 0.0)
    gamma = end.gamma.item()
    np.testing.assert_allclose(learner.p, (1 - gamma) * special.softmax([1, 0]) + gamma / 2)


def test_a_restarted_detector_is_as_new():
    class Restarted(Detector):
        @staticmethod
        def update(s, t, seen, rewards, q):
            Detector.update(s, t, seen, rewards, q)
            if t == 200:
                s.n[:] = s.sum[:] = s.mean[:] = 0.0

    rewards = np.repeat([[1.0, 1.0], [0.25, 0.25]], [200, 600], axis=0)
    runs = simulate(Restarted(), environments.Table(rewards), 800, 1, record=["n", "sum"])
    end = runs.sel(round=800).squeeze()
    assert end.n.values.tolist() == [300, 300]
    assert end["sum"].values.tolist() == [75, 75]


@pytest.mark.parametrize("policy", [Detector(), Window(20), policies.GLRklUCB()], ids=repr)
def test_a_count_that_the_parent_relies_on_cannot_be_discounted(policy):
    parent = type(policy)

    class Discounted(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            parent.update(s, t, seen, rewards, q)
            s.n[:] *= 0.99
            s.sum[:] *= 0.99

    with pytest.raises(ValueError, match="A kernel has changed"):
        simulate(Discounted(**vars(policy)), TWO, 100, 1)


def test_arms_in_turn_follow_a_subclasss_clock():
    class Shifted(Greedy):
        @staticmethod
        def distributions(s, t, p, q, rng):
            Greedy.distributions(s, t + 1, p, q, rng)

    learner = Shifted(queries=2).start(arms=5, seed=0)
    for t in range(1, 20):
        _, query = learner.choose()
        assert sorted(query) == sorted([2 * t % 5, (2 * t + 1) % 5])
        learner.observe(query, [0.0, 0.0])


@pytest.mark.parametrize("policy", [Window(100), policies.GLRklUCB()], ids=repr)
def test_a_decoupled_subclass_counts_all_its_readings(policy):
    class Wide(type(policy)):
        coupled = False
        queries = 2

        @staticmethod
        def sense(s, t, play, q, queried, rng):
            queried[0], queried[1] = 0, 1

    runs = simulate(Wide(**vars(policy)), TWO, 30, 1, record="n")
    assert runs.n.sel(round=30).squeeze().values.tolist() == [30, 30]


def test_a_subclasss_use_of_a_scratch_name_is_saved():
    class Own(policies.DecoupledExp3S):
        def setup(self, arms, horizon):
            return {"gain": np.ones(arms)}

        @staticmethod
        def distributions(s, t, p, q, rng):
            p[:] = q[:] = s.gain / s.gain.sum()

        @staticmethod
        def update(s, t, seen, rewards, q):
            s.gain[0] += 1

    learner = Own(2).start(arms=2, horizon=100)
    learner.observe(0, 1.0)
    twin = copy.deepcopy(learner)
    twin.observe(0, 1.0)
    assert twin.p.tolist() == [0.75, 0.25]


def test_thompsons_update_is_not_lent_without_its_coin():
    class Borrowing(policies.Uniform):
        def setup(self, arms, horizon):
            return Thompson().setup(arms, horizon)

        update = staticmethod(Thompson.update)

    with pytest.raises(ValueError, match="subclass ThompsonSampling"):
        simulate(Borrowing(), environments.Table(np.full((5, 2), 0.25)), 5, 1)


@pytest.mark.parametrize("parent", [policies.Exp3, policies.DecoupledExp3])
def test_a_nan_does_not_become_a_weight(parent):
    class Dividing(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            s.log_w[0] += rewards[0] / rewards[0]

    with pytest.raises(ValueError, match="NaN or"):
        simulate(Dividing(), TWO, 1000, 1)


def test_a_bonus_over_a_q_of_0_does_not_become_a_weight():
    class Blinkered(policies.DecoupledExp3S):
        @staticmethod
        def distributions(s, t, p, q, rng):
            policies.DecoupledExp3S.distributions(s, t, p, q, rng)
            q[0], q[1] = 1, 0

    with pytest.raises(ValueError, match="a q of 0"):
        simulate(Blinkered(2), TWO, 1000, 1)


@pytest.mark.parametrize("name", ["discount", "eta"])
def test_a_trackers_arrays_must_fit_together(name):
    class Shorter(policies.Tracker):
        def setup(self, arms, horizon):
            values = super().setup(arms, horizon)
            return values | {name: values[name][:3]}

    with pytest.raises(ValueError, match="do not fit together"):
        simulate(Shorter(), TWO, 10, 1)


def test_a_parents_fractions_do_not_go_into_whole_numbers():
    class Counting(policies.AdaptiveTsallisINF):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"W": np.array([arms])}

    with pytest.raises(ValueError, match="whole numbers for 'W'"):
        simulate(Counting(), TWO, 10, 1)


def test_a_nan_score_does_not_remove_an_arm():
    class Warm(Thompson):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"b": np.array([0.0, 1.0])}

    with pytest.raises(ValueError, match="score is NaN"):
        simulate(Warm(), TWO, 10, 1)


def test_a_step_that_runs_into_a_cap_is_not_called_idle():
    class Same(policies.Exp3S):
        pass

    assert simulate(Same(20, step=2), TWO, 10, 1).pseudo_regret.max() == 5


@pytest.mark.parametrize(("parent", "count"), [(Thompson, "a"), (policies.UCB, "n")])
def test_every_reading_of_a_batch_counts(parent, count):
    class Batched(parent):
        @staticmethod
        def update(s, t, seen, rewards, q):
            if t == 3:
                parent.update(s, t, np.zeros(3, np.int64), np.ones(3), q)

    counts = simulate(Batched(), TWO, 3, 1, record=count)[count][0, 0, :, 0]
    assert counts[-1] - counts[0] == 3
