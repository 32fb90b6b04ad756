"""Ordinary code that could give a wrong number: it gives the right one, or is refused."""

import itertools
import random
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from bandits import compare, environments, policies, simulate, sweep

Tsallis = policies.DecoupledTsallisINF
TWO = environments.Bernoulli([1.0, 0.0])


def test_a_kernel_that_makes_a_new_output_is_refused():
    class Mixed(Tsallis):
        @staticmethod
        def distributions(s, t, play, look, rng):
            Tsallis.distributions(s, t, play, look, rng)
            play = 0.8 * play + 0.2 / play.size

    class Halved(environments.Bernoulli):
        @staticmethod
        def fill_means(s, t, mean, rng):
            environments.Bernoulli.fill_means(s, t, mean, rng)
            mean = mean * 0.5

    with pytest.raises(ValueError, match=r"`play\[:\] = \.\.\.`"):
        simulate(Mixed(), TWO, 10)
    with pytest.raises(ValueError, match=r"`mean\[:\] = \.\.\.`"):
        simulate(policies.Uniform(), Halved([1.0, 0.0]), 10)


def test_a_kernel_that_returns_its_result_is_refused():
    class Returned(Tsallis):
        @staticmethod
        def distributions(s, t, p, q, rng):
            Tsallis.distributions(s, t, p, q, rng)
            return 0.8 * p + 0.2 / p.size, q

    with pytest.raises(ValueError, match="never sees what it returns"):
        simulate(Returned(), TWO, 10)


def test_a_misnamed_kernel_is_refused():
    class Singular(Tsallis):
        @staticmethod
        def distribution(s, t, p, q, rng):
            p[:] = q[:] = 1 / p.size

    with pytest.raises(ValueError, match="looks like the kernel `distributions`"):
        simulate(Singular(), TWO, 10)


def test_each_class_is_searched_for_a_misspelt_hook():
    class Mine(Tsallis):
        window = 100

        @staticmethod
        def update_eta(s, t, p, q, rng):
            return s.eta / Mine.window

        @staticmethod
        def distributions(s, t, p, q, rng):
            Tsallis.distributions_for(s, Mine.update_eta(s, t, p, q, rng), p, q, rng)

    class Singular(Mine):
        @staticmethod
        def distribution(s, t, p, q, rng):
            p[:] = q[:] = 0.5

    class Spaced(Mine):
        def set_up(self, arms, horizon):
            return {}

    assert Mine().start(2).p.tolist() == pytest.approx([0.5, 0.5])
    for typo in Singular(), Spaced():
        with pytest.raises(ValueError, match="never calls it"):
            typo.start(2)


def test_a_tuning_is_called_or_refused():
    class Uncalled(Tsallis):
        def tuning(self, arms, horizon):
            return 0.1

        def setup(self, arms, horizon):
            return super().setup(arms, horizon)

    class Called(Uncalled):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"eta": self.tuning(arms, horizon)}

    with pytest.raises(ValueError, match="does not call it"):
        simulate(Uncalled(), TWO, 10)
    assert (simulate(Called(), TWO, 10, 1, record="eta").eta == 0.1).all()


@pytest.mark.parametrize(
    ("power", "message"), [(4, "passed 2⁶³"), (-1, "negative power of a whole number")]
)
def test_whole_numbers_never_part_from_pythons(power, message):
    class Fading(environments.Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng) | {"power": power}

        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[:] = 1 / (1 + abs(t**s.power))

    with pytest.raises(ValueError, match=message):
        simulate(policies.Uniform(), Fading([1.0, 0.0]), 60_000, 1)


def test_a_reward_cannot_change_the_state_in_any_round():
    class Late(environments.Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng) | {"paid": np.zeros(2)}

        @staticmethod
        def reward(s, t, arm, mean, u):
            if t == 10**9:
                s.paid[arm] += 1
            return float(u < mean)

    with pytest.raises(ValueError, match="`reward` must not change `s`"):
        simulate(policies.Uniform(), Late([1.0, 0.0]), 10)


def test_a_kernel_may_scale_its_output_in_place():
    class Halved(environments.Bernoulli):
        @staticmethod
        def fill_means(s, t, mean, rng):
            environments.Bernoulli.fill_means(s, t, mean, rng)
            mean *= 0.5

    runs = simulate(policies.Uniform(), Halved([1.0, 0.0]), 100, 1)
    assert runs.pseudo_regret.sel(round=100).item() == pytest.approx(25)


class Committed(policies.Uniform):
    """Plays the arm that `draw` gives its `setup`."""

    def setup(self, arms, horizon):
        return {"arm": self.draw()}

    @staticmethod
    def distributions(s, t, p, q, rng):
        for j in range(p.size):
            p[j] = q[j] = 1.0 if j == s.arm else 0.0


def test_a_random_setup_is_noticed_though_its_first_draws_agree(monkeypatch):
    draws = itertools.chain([0, 0, 0], itertools.cycle([1, 0]))
    monkeypatch.setattr(Committed, "draw", draws.__next__, raising=False)
    runs = simulate(Committed(), TWO, 10, 20, workers=1)
    assert set(runs.pseudo_regret.sel(round=10).values.ravel()) == {0, 10}


def test_a_random_setup_is_not_stored(monkeypatch, tmp_path):
    monkeypatch.setattr(Committed, "draw", itertools.cycle([0, 1]).__next__, raising=False)
    simulate(Committed(), TWO, 10, 2, cache=tmp_path)
    assert not list(tmp_path.rglob("*.npz"))


def test_workers_get_each_replicates_own_setup():
    class Drawn(Committed):
        def draw(self):
            return random.randrange(2)

    with ProcessPoolExecutor(1) as pool:
        runs = simulate(Drawn(), TWO, 10, 60, executor=pool)
    assert set(runs.pseudo_regret.sel(round=10).values.ravel()) == {0, 10}


def test_random_constants_are_refused_before_they_are_lost(monkeypatch, tmp_path):
    draws = itertools.cycle([0, 1])
    monkeypatch.setattr(Committed, "draw", draws.__next__, raising=False)
    with pytest.raises(ValueError, match="writable array"):
        Committed().start(arms=2).save(tmp_path / "learner.json")


def test_a_world_that_ignores_its_generator_is_refused():
    @dataclass(frozen=True)
    class Unseeded(environments.Environment):
        arms: int = 3

        def setup(self, horizon, rng):
            return {"means": np.random.default_rng().random(self.arms)}

        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[:] = s.means

    with pytest.raises(ValueError, match="two worlds for one seed"):
        simulate(policies.Uniform(), Unseeded(), 10)


def test_react_cannot_change_what_the_learner_saw():
    class Meddling(environments.Bernoulli):
        @staticmethod
        def react(s, t, played, queried):
            queried[0] = 0

    means = [0.3, 0.7, 0.3]
    plain, meddled = (
        simulate(Tsallis(queries=2), world(means), 200, 2).reward
        for world in (environments.Bernoulli, Meddling)
    )
    np.testing.assert_array_equal(meddled, plain)


def test_a_plain_class_may_return_a_live_learner_with_several_queries():
    class Wrapper:
        def start(self, arms, horizon, seed):
            return Tsallis(queries=2).start(arms, horizon, seed)

    wrapped, bare = simulate([Wrapper(), Tsallis(queries=2)], TWO, 50, 1).reward.values
    np.testing.assert_array_equal(wrapped, bare)


@pytest.mark.parametrize("policy", [policies.ChangeDetector(), policies.GreedyRoundRobin()])
@pytest.mark.parametrize("skips_first", [True, False])
def test_late_readings_leave_every_channel_its_turn(policy, skips_first):
    learner = policy.start(arms=4, seed=0)
    asked = []
    for _ in range(100):
        asked.append(learner.choose()[1])
        if skips_first:
            learner.skip()
        if len(asked) > 1:
            learner.observe(asked[-2], float(asked[-2] == 2), probability=1)
        if not skips_first:
            learner.skip()
    assert np.bincount(asked).tolist() == [25] * 4
    assert learner.p[2] == 1


class OwnChances(Tsallis):
    """Divides by a q that it has kept, and not by the one that `update` is given."""

    def setup(self, arms, horizon):
        return super().setup(arms, horizon) | {"kept": np.zeros(arms)}

    @staticmethod
    def distributions(s, t, p, q, rng):
        Tsallis.distributions(s, t, p, q, rng)
        s.kept[:] = q

    @staticmethod
    def update(s, t, seen, rewards, q):
        s.L[seen[0]] += (1 - rewards[0]) / s.kept[seen[0]]


class OwnWeight(OwnChances):
    @staticmethod
    def distributions(s, t, p, q, rng):
        Tsallis.distributions(s, t, p, q, rng)

    @staticmethod
    def sense(s, t, play, q, queried, rng):
        Tsallis.sense(s, t, play, q, queried, rng)
        s.kept[0] = 1 / q[queried[0]]

    @staticmethod
    def update(s, t, seen, rewards, q):
        s.L[seen[0]] += (1 - rewards[0]) * s.kept[0]


def test_a_prior_that_happens_to_equal_q_is_not_taken_for_it():
    class Shrunk(policies.FollowTheLeader):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"prior": np.full(arms, 1 / arms)}

        @staticmethod
        def update(s, t, seen, rewards, q):
            s.mean[seen[0]] = (s.prior[seen[0]] + rewards[0]) / 2

    learner = Shrunk().start(arms=2)
    learner.observe(1, 1.0, probability=0.01)
    assert learner.p.tolist() == [0, 1]


@pytest.mark.parametrize("policy", [OwnChances, OwnWeight])
def test_a_probability_that_update_cannot_see_is_refused(policy):
    learner = policy().start(arms=2, seed=0)
    _, query = learner.choose()
    with pytest.raises(ValueError, match="copy of q from its state"):
        learner.observe(query, 0.0, probability=0.01)
    with pytest.raises(ValueError, match="probability="):
        learner.observe(1 - query, 0.0)


@pytest.mark.parametrize(
    "policy",
    [
        policies.TopTwo(),
        policies.UCB(),
        policies.SlidingWindowUCB(200),
        policies.GLRklUCB(),
        OwnChances(),
    ],
)
def test_a_channel_that_gives_no_reading_traps_no_learner(policy):
    learner = policy.start(arms=3, horizon=1000, seed=0)
    plays = []
    for _ in range(1000):
        play, query = learner.choose()
        plays.append(play)
        if query == 0:
            learner.skip()
        else:
            learner.observe(query, float(query == 2))
    assert plays.count(2) > 850


def test_a_schedule_that_ignores_step_is_not_passed_off_as_tuned():
    class Own(Tsallis):
        @staticmethod
        def distributions(s, t, p, q, rng):
            Tsallis.distributions_for(s, 0.1 / t**0.4, p, q, rng)

    with pytest.raises(ValueError, match="same plays at every step"):
        compare({"Own": Own()}, {"Two": TWO}, 50, 2, steps=[1, 2], pilots=2)
    with pytest.raises(ValueError, match="step=2.0 has no effect"):
        simulate(Own(step=2), TWO, 50)
    with pytest.raises(ValueError, match="step=2.0 has no effect"):
        Own(step=2).start(arms=2)


def test_a_default_step_is_multiplied():
    given = []

    def make(step=0.25):
        given.append(step)
        return Tsallis(step=step)

    compare({"Mine": make}, {"Two": TWO}, 50, 2, steps=[1, 2], pilots=2)
    assert set(given) == {0.25, 0.5}


def test_a_step_size_that_doubling_changes_is_recorded_as_it_was_used():
    class Mine(policies.DecoupledExp3):
        pass

    equal = environments.Bernoulli([0.5] * 4)
    runs = simulate(Mine("doubling"), equal, 20_000, 1, record="eta").eta.values.ravel()
    assert runs[0] == pytest.approx(20_000**-0.5)
    assert runs[-1] == pytest.approx((4 * 20_000) ** -0.5)


def test_doubling_does_not_let_a_kernel_assign_to_the_step_size():
    class Frozen(policies.DecoupledExp3):
        @staticmethod
        def distributions(s, t, p, q, rng):
            s.eta = 0.0
            policies.DecoupledExp3.distributions(s, t, p, q, rng)

    with pytest.raises(ValueError, match="s.eta cannot be assigned to"):
        Frozen("doubling").start(2, 1000)


def test_a_sweep_refuses_a_class_that_is_altered_for_each_point():
    class Scaled(environments.Bernoulli):
        level = 1.0

        def setup(self, horizon, rng):
            return environments.Bernoulli([self.level, 0.0]).setup(horizon, rng)

    def world(level):
        Scaled.level = level
        return Scaled([1.0, 0.0])

    with pytest.raises(ValueError, match="its class or a global"):
        sweep(policies.Uniform(), world, {"level": [0.5, 1.0]}, 10, 1)


def test_a_draw_from_a_global_generator_is_noticed_whatever_it_gives():
    class Drawn(environments.Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng) | {"rare": random.random() < 1e-9}

    with pytest.raises(ValueError, match="two worlds for one seed"):
        simulate(policies.Uniform(), Drawn([1.0, 0.0]), 10)


def test_a_name_in_the_state_does_not_choose_the_rule_for_centring():
    class Named(policies.TsallisINF):
        def setup(self, arms, horizon):
            return super().setup(arms, horizon) | {"alpha": 0.99}

        @staticmethod
        def distributions(s, t, p, q, rng):
            if s.alpha < 1:
                policies.TsallisINF.distributions(s, t, p, q, rng)

    both = [kind(reduced_variance=True) for kind in (Named, policies.TsallisINF)]
    mine, ours = simulate(both, TWO, 200, 2).pseudo_regret
    np.testing.assert_allclose(mine, ours, rtol=1e-6)


def test_a_corrupted_world_is_scored_by_the_means_that_it_has():
    class Halved(environments.Corrupted):
        def __post_init__(self):
            object.__setattr__(self, "means", [mean / 2 for mean in self.means])
            super().__post_init__()

    world = {"Halved": Halved([1.0, 0.0], 0)}
    result = compare({"In turn": policies.RoundRobin()}, world, 100, 2)
    assert result.regret.mean() == pytest.approx(25)


def test_a_learner_that_sees_every_arm_cannot_see_one_twice():
    class Twice(policies.Hedge):
        observe_played = True

    with pytest.raises(ValueError, match="sees every arm already"):
        Twice().start(arms=2)


@pytest.mark.parametrize("option", [{"queries": 2}, {"observe_played": True}], ids=str)
def test_more_feedback_is_refused_for_an_update_with_its_own_copy_of_q(option):
    with pytest.raises(ValueError, match="update uses a copy of q"):
        OwnChances(**option).start(3, 100)
