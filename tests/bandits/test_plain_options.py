"""What a plain class says of itself takes effect, or is refused."""

from dataclasses import dataclass

import numpy as np
import pytest

from bandits import compare, environments, policies, simulate, sweep

TWO = environments.Bernoulli([1.0, 0.0])


class First:
    def start(self, arms, horizon, seed):
        return self

    def choose(self):
        return 0, 0

    def observe(self, query, reward):
        pass


def test_one_query_may_come_in_a_tuple():
    class Several(First):
        def __init__(self, queries):
            self.queries, self.total = queries, 0

        def choose(self):
            return 0, (0,) * self.queries

        def observe(self, query, reward):
            self.total += sum(reward)

    runs = sweep(Several, TWO, {"queries": [1, 2]}, 10, 1, record="total")
    assert runs.total.squeeze().values.tolist() == [10, 20]


@pytest.mark.parametrize("flag", [1, np.True_])
def test_any_true_sticky_counts_the_arm_played(flag):
    class Staying(First):
        sticky, p = flag, (0.5, 0.5)

    assert simulate(Staying(), TWO, 10, 1).pseudo_regret.max() == 0


def test_an_option_that_the_inner_learner_lacks_is_refused():
    class Outer:
        queries = 2

        def start(self, arms, horizon, seed):
            return policies.DecoupledTsallisINF().start(arms, horizon, seed)

    with pytest.raises(ValueError, match="give the option to that learner's policy"):
        simulate(Outer(), TWO, 10)


def test_the_seed_is_not_taken_for_the_horizon():
    class Swapped(First):
        def start(self, arms, seed, horizon):
            return self

    with pytest.raises(ValueError, match="out of order"):
        simulate(Swapped(), TWO, 10)


def test_a_step_that_changes_nothing_is_not_passed_off_as_tuned():
    @dataclass
    class Derived(First):
        step: float = 1.0
        arm: int | None = None

        def __post_init__(self):
            self.arm = int(self.step > 1) if self.arm is None else self.arm

        def choose(self):
            return self.arm, 0

    @dataclass
    class Unread(First):
        step: float = 1.0

    for entrant in Derived(), Unread():
        with pytest.raises(ValueError, match="enter a function"):
            compare({"Mine": entrant}, {"Two": TWO}, 10, 2, steps=[1, 2], pilots=2)


def test_queries_in_an_iterator_are_refused():
    class Lazy(First):
        queries = 2

        def choose(self):
            return 0, iter([0, 1])

    with pytest.raises(ValueError, match="a tuple of 2 queries"):
        simulate(Lazy(), TWO, 10)


@pytest.mark.parametrize("trained", [np.array([9.0, 0.0]), [9.0, 0.0], {0: 9.0, 1: 0.0}])
def test_shared_state_is_found_though_it_is_trained_already(trained):
    class Sharing(First):
        totals = trained

        def choose(self):
            return int(self.totals[1] > self.totals[0]), 0

        def observe(self, query, reward):
            self.totals[query] += reward

    with pytest.raises(ValueError, match="all replicates share"):
        simulate(Sharing(), TWO, 5)


def test_a_record_is_not_spread_over_the_arms():
    class Shrinking(First):
        active, t = (0, 1), 0

        def observe(self, query, reward):
            self.t += 1
            self.active = (0, 1) if self.t < 3 else (1,)

    with pytest.raises(ValueError, match="`active` has changed its shape"):
        simulate(Shrinking(), TWO, 5, record="active")


def test_a_logger_that_answers_to_any_name_is_no_trouble():
    class Silent:
        def __getattr__(self, name):
            return Silent()

        def __call__(self, *arguments):
            pass

    class Logging(First):
        log = Silent()

    assert simulate(Logging(), TWO, 10, 2).reward.max() == 10


def test_shared_state_is_found_in_any_replicate_and_again_once_it_has_settled():
    class Dropping(First):
        dropped = set()

        def start(self, arms, horizon, seed):
            if seed:  # which replicate 0 has not
                self.dropped.add(0)
            return self

        def choose(self):
            return len(self.dropped), 0

    for _ in range(2):
        with pytest.raises(ValueError, match="all replicates share"):
            simulate(Dropping(), TWO, 5)


def test_a_sticky_class_counts_the_arm_that_its_live_learner_played():
    class Outer:
        sticky = True

        def start(self, arms, horizon, seed):
            return policies.Uniform().start(arms, horizon, seed)

    runs = simulate(Outer(), TWO, 11, 2).sel(round=11)
    assert (runs.pseudo_regret == 11 - runs.reward).all()


def test_a_copy_keeps_the_very_nan_that_marks_a_blank():
    class Blank(First):
        def __init__(self):
            self.arm = np.nan

        def choose(self):
            return (0 if self.arm is np.nan else 1), 0

    assert simulate(Blank(), TWO, 10, 1).pseudo_regret.max() == 0
