"""Every learner meets the world that a user's code defines, or the run stops."""

import copy
import multiprocessing
import time
import types
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import bandits
from bandits import compare, environments, policies, simulate, sweep
from bandits._engine import seeds

Bernoulli = environments.Bernoulli
BLIND = policies.Uniform()


class Given(environments.Environment):
    arms = 5

    def __init__(self, source=None):
        self.source = source

    @staticmethod
    def fill_means(s, t, mean, rng):
        mean[:] = s.means


def test_a_setup_may_work_on_self_while_threads_run():
    class Slow(Given):
        def setup(self, horizon, rng):
            self.means = rng.random(self.arms)
            time.sleep(0.002)  # which lets another thread in
            return {"means": self.means}

    twins = {"one": BLIND, "other": BLIND}
    alone, together = (simulate(twins, Slow(), 10, 16, workers=n) for n in (1, 2))
    assert alone.pseudo_regret.equals(together.pseudo_regret)


def test_a_setup_may_simulate_in_another_users_world():
    class Inner(Given):
        def setup(self, horizon, rng):
            return {"means": np.ones(self.arms)}

    class Outer(Given):
        def setup(self, horizon, rng):
            reward = simulate(BLIND, Inner(), 4, 1).reward.max().item()
            return {"means": np.full(self.arms, reward / 8)}

    assert (Outer().sample(1, expected=True) == 0.5).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_setup_that_alters_a_field_is_refused(seed):
    class Marking(Given):
        def setup(self, horizon, rng):
            self.source[rng.integers(self.arms)] = 0.9
            return {"means": self.source}

    class Shuffling(Given):
        def setup(self, horizon, rng):
            rng.shuffle(self.source)
            return {"means": self.source}

    for world in Marking(np.zeros(5)), Shuffling(np.eye(5)[0]):
        with pytest.raises(ValueError, match="two worlds for one seed"):
            simulate(BLIND, world, 10, seed=seed)


def test_a_sweep_that_rewrites_one_file_is_refused(tmp_path):
    class Stored(Given):
        def setup(self, horizon, rng):
            return {"means": np.load(self.source)}

    def world(level):
        np.save(tmp_path / "means.npy", np.full(5, level))
        return Stored(tmp_path / "means.npy")

    with pytest.raises(ValueError, match="its own data file"):
        sweep(BLIND, world, {"level": [0.1, 0.2]}, 10, 1)


def test_a_view_can_be_read_but_not_parted_from_its_array():
    class Reading(Given):
        def setup(self, horizon, rng):
            table = np.eye(5)
            return {"table": table, "means": table[0]}

    class Writing(Reading):
        @staticmethod
        def react(s, t, played, queried):
            s.table[0, played] = 0.0

    assert simulate(BLIND, Reading(), 10, 2).pseudo_regret.max() == pytest.approx(8)
    with pytest.raises(ValueError, match="that overlap are read-only"):
        simulate(BLIND, Writing(), 10, 2)


def test_an_arm_has_one_reward_a_round():
    class OwnStream(Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng) | {"noise": np.ones(1, np.uint64)}

        @staticmethod
        def reward(s, t, arm, mean, u):
            return bandits.uniform(s.noise)

    with pytest.raises(ValueError, match="two rewards"):
        simulate(BLIND, OwnStream([0.5, 0.5]), 10)


def test_sample_refuses_what_no_run_would_pay():
    class Drained(Bernoulli):
        @staticmethod
        def observation(s, t, played, queried, reward, u):
            s.table[0, queried] *= 0.5
            return reward

    class Doubled(Bernoulli):
        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[:] = 2 * s.table[0]

    with pytest.raises(ValueError, match="reacts to the learner"):
        Drained([1, 1]).sample(20)
    with pytest.raises(ValueError, match="keep every mean in"):
        Doubled([0.8, 0.1]).sample(20)


def test_masked_rewards_are_not_read_as_data():
    with pytest.raises(ValueError, match="masked entries"):
        environments.Table(np.ma.masked_equal([[0.2, 1.0]], 1.0))


def test_a_kernels_arguments_are_not_swapped():
    @dataclass(frozen=True, eq=False)
    class Swapped(Bernoulli):
        @staticmethod
        def observation(s, t, queried, played, reward, u):
            return reward * queried

    with pytest.raises(ValueError, match="out of order"):
        simulate(BLIND, Swapped([1, 1]), 10)


def test_a_setting_that_no_kernel_reads_is_refused():
    class Drawn(Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng) | {"means": np.array([1.0, 0.0])}

    class Reading(Drawn):
        fill_means = staticmethod(Given.fill_means)

    with pytest.raises(ValueError, match="'means', which no kernel reads"):
        simulate(BLIND, Drawn([0.5, 0.5]), 10)
    with pytest.raises(ValueError, match="shuffle=True has no effect"):
        simulate(BLIND, Reading([0.6, 0.5], shuffle=True), 10)
    result = bandits.compare({"Blind": BLIND}, {"Mine": Reading([0.5, 0.5])}, 10, 2)
    assert (result.regret == 5).all()


def test_compare_takes_a_subclass_that_shuffles():
    class Own(Bernoulli):
        def setup(self, horizon, rng):
            return super().setup(horizon, rng)

    result = bandits.compare({"Blind": BLIND}, {"Mine": Own([1, 0], shuffle=True)}, 10, 2)
    assert (result.regret == 5).all()


def test_a_kernel_that_no_run_calls_is_refused():
    class Renamed(Bernoulli):
        @staticmethod
        def update(s, t, play, query):
            s.table[0, play] = 0.0

    class Deaf:
        @staticmethod
        def observation(s, t, played, queried, reward, u):
            return 0.0

    class Hidden(Bernoulli, Deaf):
        pass

    with pytest.raises(ValueError, match="never calls it"):
        simulate(BLIND, Renamed([1, 0]), 10)
    with pytest.raises(ValueError, match="list Deaf first"):
        simulate(BLIND, Hidden([1, 0]), 10)


def test_a_setup_cannot_speak_to_its_kernel_through_the_class():
    class Tilted(policies.Uniform):
        def __init__(self, share):
            object.__setattr__(self, "share", share)

        def setup(self, arms, horizon):
            Tilted.first = self.share
            return {}

        @staticmethod
        def distributions(s, t, p, q, rng):
            p[:] = q[:] = np.array([Tilted.first, 1 - Tilted.first])

    with pytest.raises(ValueError, match="all would use its last value"):
        simulate({"Low": Tilted(0.1), "High": Tilted(0.9)}, Bernoulli([1, 0]), 10)


def test_a_worker_takes_a_field_that_is_not_at_its_default():
    @dataclass(frozen=True)
    class Gap(environments.Environment):
        arms: int = 2
        gap: float = 0.1

        def setup(self, horizon, rng):
            return {"means": np.array([self.gap, 0.0])}

        fill_means = staticmethod(Given.fill_means)

    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        runs = simulate(BLIND, Gap(gap=0.5), 8, 1, executor=pool)
    assert runs.pseudo_regret.max() == 2


@pytest.mark.parametrize("step", [1, 2], ids=["large", "strided"])
def test_a_kernel_keeps_its_own_copy_of_an_outside_array(step):
    def world(data):
        class Traced(Bernoulli):
            @staticmethod
            def fill_means(s, t, mean, rng):
                mean[:] = data[t]

        return Traced([0, 0])

    first, second = (np.full(400_000, 0.25)[::step] for _ in range(2))
    world(first).sample(2, expected=True)
    first[:] = 1.0
    assert (world(second).sample(2, expected=True) == 0.25).all()


def test_a_long_run_does_not_drown_an_outage_that_the_means_leave_out():
    class Outage(Bernoulli):
        @staticmethod
        def reward(s, t, arm, mean, u):
            return 0.0 if 90_000 < t <= 90_800 else 1.0 * (u < mean)

    with pytest.raises(ValueError, match="too far for chance"):
        simulate(BLIND, Outage([0.6, 0.5]), 100_000, 1)


def test_a_sweeps_constructor_may_draw_from_one_generator():
    rng = np.random.default_rng(0)

    class Drawn(Bernoulli):
        def __init__(self, gap):
            super().__init__(rng.permutation([gap, 0.0]))

    runs = sweep(BLIND, Drawn, {"gap": [0.5, 1.0]}, 8, 1)
    assert runs.pseudo_regret.squeeze().values.tolist() == [2, 4]


def test_a_setup_may_copy_its_parents_entries_and_shuffle_equal_arms():
    class Copying(environments.GoodSet):
        def setup(self, horizon, rng):
            return copy.deepcopy(super().setup(horizon, rng))

    assert simulate(BLIND, Copying(2, 0.0, shuffle=True), 8, 1).pseudo_regret.max() == 0


def test_a_random_setup_does_not_hide_an_idle_shuffle():
    class Jittered(Bernoulli):
        def setup(self, horizon, rng):
            values = super().setup(horizon, rng)
            return values | {"table": self.means + rng.random((1, 2)) / 10}

    with pytest.raises(ValueError, match="shuffle=True has no effect"):
        simulate(BLIND, Jittered([0.8, 0.2], shuffle=True), 10)


def test_each_point_sets_up_its_policy_before_the_next_is_made(tmp_path):
    class Stored(policies.Uniform):
        def setup(self, arms, horizon):
            return {"p": np.load(tmp_path / "p.npy")}

        @staticmethod
        def distributions(s, t, p, q, rng):
            p[:] = q[:] = s.p

    def learner(share):
        np.save(tmp_path / "p.npy", [1 - share, share])
        return Stored()

    runs = sweep(learner, Bernoulli([1, 0]), {"share": [0.25, 0.5]}, 8, 2)
    assert runs.pseudo_regret.squeeze().values.tolist() == [[2, 2], [4, 4]]


class Stubborn:
    arm = 0

    def with_arm(self, favourite):
        self.arm = favourite
        return self

    def start(self, arms, horizon, seed):
        return self

    def choose(self):
        return self.arm, 0

    def observe(self, query, reward):
        pass


def speaking_through_its_class(best):
    class Speaking(environments.Environment):
        arms = 2

        def setup(self, horizon, rng):
            Speaking.best = best(horizon, rng)
            return {}

        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[:] = np.arange(2) == Speaking.best

    return Speaking()


@pytest.mark.parametrize("seed", range(6))
def test_nor_can_a_worlds_setup_speak_so_for_each_point_or_each_replicate(seed):
    by_point = speaking_through_its_class(lambda horizon, rng: horizon % 2)
    with pytest.raises(ValueError, match="all would use its last value"):
        sweep(BLIND, by_point, {"horizon": [10, 11]}, seed=seed)
    by_replicate = speaking_through_its_class(lambda horizon, rng: int(rng.integers(2)))
    with pytest.raises(ValueError, match="all would use its last value"):
        simulate(BLIND, by_replicate, 10, seed=seed)


def test_a_sweep_refuses_one_object_that_is_altered_for_each_point():
    grid, two = {"favourite": [0, 1]}, Bernoulli([1.0, 0.0])
    with pytest.raises(ValueError, match="make a new one"):
        sweep(Stubborn().with_arm, two, grid, 10, 1)
    runs = sweep(lambda favourite: Stubborn().with_arm(favourite), two, grid, 10, 1)
    assert runs.pseudo_regret.values.ravel().tolist() == [0, 10]


def test_a_learner_runs_as_it_was_when_its_point_was_made():
    ready = {"a": Stubborn(), "b": Stubborn()}

    def altered(best, name):
        ready[name].arm = best
        return ready[name]

    grid = {"best": [0, 1], "name": ["a", "b"]}
    runs = sweep(altered, Bernoulli([1, 0]), grid, 10, 1)
    assert runs.reward.squeeze().values.tolist() == [[10, 10], [0, 0]]


def test_a_sweep_cannot_alter_a_class_that_only_every_other_point_uses():
    class Mine(Stubborn):
        pass

    def altered(best, name):
        if name == "ours":
            return {"learner": BLIND}
        Mine.arm = best
        return {"learner": Mine()}

    with pytest.raises(ValueError, match="changed an earlier point's object"):
        sweep(altered, Bernoulli([1, 0]), {"best": [0, 1], "name": ["mine", "ours"]}, 10, 1)


@pytest.mark.parametrize("is_its_own", [False, True])
def test_a_sweep_cannot_alter_what_a_constructor_in_start_reads(is_its_own):
    settings = {}

    class Run(Stubborn):
        def __init__(self):
            self.arm = settings["arm"]

        def start(self, arms, horizon, seed):
            return type(self)()

    class Starting:
        def start(self, arms, horizon, seed):
            return Run()

    def altered(best):
        settings["arm"] = best
        return Run() if is_its_own else Starting()

    with pytest.raises(ValueError, match="changed an earlier point's object"):
        sweep(altered, Bernoulli([1, 0]), {"best": [0, 1]}, 10, 1)


def test_a_world_may_tell_a_plain_learner_its_best_arm_on_a_worker_too():
    truth = {}

    class Telling(Bernoulli):
        def setup(self, horizon, rng):
            values = super().setup(horizon, rng)
            truth["best"] = values["table"].argmax()
            return values

    class Told(Stubborn):
        def start(self, arms, horizon, seed):
            self.arm = truth["best"]
            return self

    both = {"blind": BLIND, "told": Told()}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        runs = simulate(both, Telling([1, 0, 0], shuffle=True), 10, 8, executor=pool)
    assert not runs.pseudo_regret.sel(policy="told").any()


def test_a_shuffle_that_own_means_pass_by_is_refused():
    class Fixed(Bernoulli):
        @staticmethod
        def fill_means(s, t, mean, rng):
            mean[0], mean[1] = 1, 0

    with pytest.raises(ValueError, match="shuffle=True has no effect"):
        simulate(BLIND, Fixed([1, 0], shuffle=True), 10)


def test_a_number_named_adversarial_does_not_choose_the_measure():
    class Partly(Bernoulli):
        adversarial = 0.1

    with pytest.raises(ValueError, match="Partly.adversarial"):
        bandits.compare({"blind": BLIND}, {"partly": Partly([1, 0])}, 10)


class Telling(Bernoulli):
    """Its `setup` leaves the replicate's best arm where an oracle can read it."""

    def setup(self, horizon, rng):
        values = super().setup(horizon, rng)
        self.best = int(values["table"].argmax())
        return values


def test_an_oracle_that_holds_the_world_is_told_of_each_replicate():
    world = Telling([1, 0, 0], shuffle=True)

    class Holding(Stubborn):
        def start(self, arms, horizon, seed):
            self.arm = self.world.best
            return self

    class Compiled(policies.Uniform):
        def setup(self, arms, horizon):
            return {"best": world.best}

        @staticmethod
        def distributions(s, t, p, q, rng):
            for j in range(p.size):
                p[j] = q[j] = j == s.best

    holding = Holding()
    holding.world = world
    assert not simulate([holding, Compiled()], world, 10, 12).pseudo_regret.any()


def test_a_learner_changes_only_its_own_copy_of_the_world():
    class Leaking(Stubborn):
        def start(self, arms, horizon, seed):
            self.arm = int(hasattr(self.world, "visited"))
            self.world.visited = True
            return self

    leaking = Leaking()
    leaking.world = Telling([1, 0])
    assert not simulate(leaking, leaking.world, 10, 2).pseudo_regret.any()
    assert not hasattr(leaking.world, "visited")


def test_an_oracle_may_hold_an_array_that_the_world_fills_also_in_compare():
    class Filling(Bernoulli):
        def setup(self, horizon, rng):
            self.news[0] = rng.integers(100)
            return super().setup(horizon, rng)

    heard = []

    class Listening(Stubborn):
        def start(self, arms, horizon, seed):
            heard.append(self.news[0])
            return self

    world, listening = Filling([0.5, 0.5]), Listening()
    world.news = listening.news = np.zeros(1)
    compare({"oracle": listening}, {"equal": world}, 10, 4, steps=[1])
    assert heard[:4] == [seeds.generator(0, n).integers(100) for n in range(4)]


def test_a_world_that_seeds_numpy_leaves_a_policys_setup_random():
    class Seeding(Bernoulli):
        def setup(self, horizon, rng):
            np.random.seed(0)  # noqa: NPY002
            return super().setup(horizon, rng)

    class Drawing(policies.Uniform):
        def setup(self, arms, horizon):
            return {"drawn": np.random.random()}  # noqa: NPY002

    drawn = simulate(Drawing(), Seeding([0, 1]), 1, 6, record="drawn").drawn
    assert np.unique(drawn).size == 6


def test_sample_refuses_a_world_that_ignores_its_seed():
    class Turning(Bernoulli):
        order = [0.0, 1.0]

        def setup(self, horizon, rng):
            self.order.reverse()
            return super().setup(horizon, rng) | {"table": np.array([self.order])}

    with pytest.raises(ValueError, match="two worlds for one seed"):
        Turning([0, 1]).sample(1)


def test_a_plain_learners_constructor_may_draw_from_one_generator_in_a_sweep():
    rng = np.random.default_rng(0)

    class Featured(Stubborn):
        def __init__(self, best):
            self.arm, self.features = best, rng.random(3)

    runs = sweep(Featured, Bernoulli([1, 0]), {"best": [0, 1]}, 10, 1)
    assert runs.pseudo_regret.values.ravel().tolist() == [0, 10]


def test_arrays_of_two_sizes_are_not_added():
    class Lifted(Bernoulli):
        @staticmethod
        def fill_means(s, t, mean, rng):
            mean += np.zeros(3)

    with pytest.raises(ValueError, match="arrays of two sizes"):
        Lifted([0, 1]).sample(1)


def test_a_kernel_cannot_read_what_the_worlds_setup_leaves_in_a_global():
    truth = np.zeros(1, np.int64)

    class Writing(Bernoulli):
        def setup(self, horizon, rng):
            values = super().setup(horizon, rng)
            truth[0] = values["table"].argmax()
            return values

    class Oracle(policies.Uniform):
        @staticmethod
        def distributions(s, t, p, q, rng):
            for j in range(p.size):
                p[j] = q[j] = j == truth[0]

    with pytest.raises(ValueError, match="An option of Oracle, or a global"):
        simulate(Oracle(), Writing([1, 0, 0], shuffle=True), 10, 8)


def test_a_sweep_cannot_alter_a_module_that_a_learner_holds():
    settings = types.ModuleType("settings")

    class Configured(Stubborn):
        def choose(self):
            return self.settings.best, 0

    def altered(best):
        learner = Configured()
        learner.settings, settings.best = settings, best
        return learner

    with pytest.raises(ValueError, match="changed an earlier point's object"):
        sweep(altered, Bernoulli([1, 0]), {"best": [0, 1]}, 10, 1)
