"""A plain learner runs as it does by hand, and its replicates are independent."""

import random
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial

import numpy as np
import pytest
from scipy import stats

from bandits import check_policy, environments, policies, simulate
from bandits._run import parcels, plan

MEANS = np.array([0.2, 0.4, 0.8])
ARMS = environments.Bernoulli(MEANS)
ROUNDS = 60
SMALL = {"arms": 3, "horizon": 100, "worker": False}


class Greedy:
    """Queries in turn, and plays the best of `score()`."""

    def __init__(self):
        self.total = np.zeros(3)

    def start(self, arms, horizon, seed):
        self.t = 0
        return self

    def score(self):
        return self.total

    def query(self):
        return self.t % 3

    def choose(self):
        self.t += 1
        return np.argmax(self.score()), self.query()

    def observe(self, query, reward):
        self.total[query] += reward


def with_a_lambda():
    learner = Greedy()
    learner.score = lambda: learner.total
    return learner


def with_a_default():
    learner = Greedy()
    learner.score = lambda total=learner.total: total
    return learner


def with_a_partial():
    learner = Greedy()
    learner.score = partial(lambda scale: scale * learner.total, 2)
    return learner


def with_a_built_in_method():
    learner = Greedy()
    learner.score = learner.total.tolist
    return learner


def with_a_view():
    learner = Greedy()
    learner.table = np.zeros((3, 2), order="F")
    learner.total = learner.table[:, 1]
    learner.score = partial(np.sum, learner.table, 1)
    return learner


def with_a_weak_reference():
    learner = Greedy()
    reference = weakref.ref(learner)
    learner.score = lambda: reference().total
    return learner


def with_a_cached_closure():
    learner = Greedy()
    cached = lru_cache(lambda t: learner.total.copy())
    learner.score = lambda: cached(learner.t)
    return learner


def with_a_variable_in_two_closures():
    learner = Greedy()
    total = np.zeros(3)

    def observe(query, reward):
        nonlocal total
        total = total + reward * np.eye(3)[query]

    learner.observe = observe
    learner.score = lambda: total
    return learner


def with_a_lock():
    learner = with_a_lambda()
    learner.lock = threading.Lock()
    return learner


TIED = [
    with_a_lambda,
    with_a_default,
    with_a_partial,
    with_a_built_in_method,
    with_a_view,
    with_a_weak_reference,
    with_a_cached_closure,
    with_a_variable_in_two_closures,
]


def by_hand(policy, replicate):
    learner = policy.start(3, ROUNDS, 0)
    regret = 0.0
    for rewards in ARMS.sample(ROUNDS, 0, replicate):
        play, query = learner.choose()
        learner.observe(query, rewards[query])
        regret += MEANS.max() - MEANS[play]
    return regret


def simulated(policy, replicates=3, **options):
    runs = simulate(policy, ARMS, ROUNDS, replicates, **options)
    return runs.pseudo_regret.values[0, :, -1]


@pytest.mark.parametrize("make", [*TIED, with_a_lock])
def test_parts_that_are_tied_together_stay_so_in_every_replicate(make):
    expected = [by_hand(make(), replicate) for replicate in range(3)]
    assert max(expected) < 0.3 * ROUNDS  # it learns
    original = make()
    np.testing.assert_allclose(simulated(original), expected)
    assert not original.total.any()


@pytest.mark.parametrize("make", [with_a_view, with_a_variable_in_two_closures])
def test_the_ties_survive_the_way_to_a_worker(make):
    (experiment,) = plan.point(make(), ARMS, ROUNDS, None, 0)
    arrived = parcels.unpack(parcels.pack(experiment))
    assert by_hand(arrived.policy, 0) == by_hand(make(), 0)


def test_a_default_that_the_learner_also_holds_is_copied():
    class Optional(Greedy):
        def __init__(self, flag=False, count=0):
            super().__init__()
            self.flag, self.count = flag, count

    assert simulated(Optional())[0] == pytest.approx(by_hand(Greedy(), 0))


def test_a_class_may_say_how_it_is_copied():
    class Careful(Greedy):
        def __deepcopy__(self, memo):
            return Careful()

    policy = Careful()
    policy.connection = (n for n in range(3))  # nothing else can copy this
    assert simulated(policy)[0] == pytest.approx(by_hand(Greedy(), 0))
    policy.__class__ = Greedy
    with pytest.raises(ValueError, match="Copying it raised .*generator.* in `start`"):
        simulated(policy)


def notebook(source):
    scope = {"__name__": "__main__", "Greedy": Greedy, "np": np, "random": random}
    exec(source, scope)
    return scope["mine"]


LEAKS = {
    "`Mine.total`": """
class Mine(Greedy):
    total = np.zeros(3)
    def __init__(self): pass
mine = Mine()
""",
    "`Mine.lead`": """
class Mine(Greedy):
    def score(self): return np.eye(3)[getattr(self, "lead", 0)]
    def observe(self, query, reward):
        super().observe(query, reward)
        type(self).lead = int(self.total.argmax())
mine = Mine()
""",
    "`Tally.total`": """
class Tally:
    total = np.zeros(3)
mine = Greedy()
mine.tally = Tally()
Tally.add = lambda self, arm, reward: np.add.at(self.total, arm, reward)
Tally.get = lambda self: self.total
mine.observe, mine.score = mine.tally.add, mine.tally.get
""",
    "`TOTAL`": """
TOTAL = np.zeros(3)
class Mine(Greedy):
    def __init__(self): self.total = TOTAL
    def score(self): return TOTAL
mine = Mine()
""",
    "`start.total`": """
class Mine(Greedy):
    def start(self, arms, horizon, seed, total=np.zeros(3)):
        self.total, self.t = total, 0
        return self
mine = Mine()
""",
    "`mine`": """
mine = Greedy()
mine.score = lambda: mine.total
""",
}


@pytest.mark.parametrize("name", LEAKS)
def test_what_carries_over_into_the_next_replicate_is_named(name):
    with pytest.raises(ValueError, match=f"It changes {name}, which all replicates share"):
        simulated(notebook(LEAKS[name]))
    with pytest.raises(ValueError, match=f"It changes {name}"):
        check_policy(notebook(LEAKS[name]), **SMALL)


HARMLESS = [
    """
LOG = []
class Mine(Greedy):
    def observe(self, query, reward):
        LOG.append(reward)
        super().observe(query, reward)
mine = Mine()
""",
    """
class Mine(Greedy):
    def __init__(self): pass
    def start(self, arms, horizon, seed):
        Mine.total = np.zeros(3)
        return super().start(arms, horizon, seed)
mine = Mine()
""",
    """
class Mine(Greedy):
    def start(self, arms, horizon, seed):
        self.total = np.zeros(3)
        return super().start(arms, horizon, seed)
mine = Mine()
mine.score = lambda: mine.total
""",
    """
class Mine(Greedy):
    def start(self, arms, horizon, seed):
        self.fixed = np.random.default_rng(0)
        self.features = self.fixed.random(3)
        return super().start(arms, horizon, seed)
mine = Mine()
""",
]


@pytest.mark.parametrize("source", HARMLESS, ids=["log", "reset", "global", "features"])
def test_what_is_shared_but_carries_nothing_over_is_allowed(source):
    expected = [by_hand(Greedy(), replicate) for replicate in range(8)]
    np.testing.assert_allclose(simulated(notebook(source), 8), expected)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(simulated(notebook(source), 8, executor=pool), expected)


DRAWING = """
class Mine(Greedy):
    def __init__(self):
        super().__init__()
        {made}
    def start(self, arms, horizon, seed):
        {started}
        return super().start(arms, horizon, seed)
    def query(self):
        return {drawn}
mine = Mine()
"""


@pytest.fixture
def global_generators():
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    yield
    random.setstate(states[0])
    np.random.set_state(states[1])  # noqa: NPY002


@pytest.mark.parametrize(
    ("made", "started", "drawn", "name"),
    [
        ("self.g = np.random.default_rng()", "", "self.g.integers(3)", "self.g"),
        ("", "self.g = np.random.default_rng(0)", "self.g.integers(3)", "self.g"),
        ("self.g = [random.Random()]", "", "self.g[0].randrange(3)", "Random"),
        ("self.g = np.random.RandomState().randint", "", "self.g(3)", "RandomState"),
        ("self.g = random.Random(1)", "self.j = self.g.randrange(3)", "self.j", "self.g"),
        ("", "np.random.seed(0)", "np.random.randint(3)", "np.random"),
        ("", "random.seed(0)", "random.randrange(3)", "random"),
    ],
)
def test_a_generator_that_ignores_the_seed_is_named(
    made, started, drawn, name, global_generators
):
    policy = notebook(DRAWING.format(made=made, started=started, drawn=drawn))
    for call in simulated, partial(check_policy, **SMALL):
        with pytest.raises(ValueError, match=f"generator `{name}` ignores the seed"):
            call(policy)


@pytest.mark.parametrize(
    ("made", "started", "drawn"),
    [
        ("self.g = random.Random()", "self.g.seed(seed)", "self.g.randrange(3)"),
        ("self.g = random.Random()", "self.g = random.Random(seed)", "self.g.randrange(3)"),
        ("", "np.random.seed(seed)", "np.random.randint(3)"),
    ],
)
def test_a_generator_that_is_given_the_seed_passes(made, started, drawn, global_generators):
    policy = notebook(DRAWING.format(made=made, started=started, drawn=drawn))
    assert "replicates share no generator" in check_policy(policy, **SMALL)


MEMOISED = """
import functools
@functools.cache
def prior(arms): return np.zeros(arms)
class Mine(Greedy):
    def start(self, arms, horizon, seed):
        self.total = prior(arms){copied}
        return super().start(arms, horizon, seed)
mine = Mine()
"""


def test_a_memoised_array_must_be_copied():
    spoilt = notebook(MEMOISED.format(copied=""))
    for _ in range(3):  # what an earlier call has left in the cache does not hide it
        with pytest.raises(ValueError, match="It changes `prior`"):
            simulated(spoilt)
    sound = notebook(MEMOISED.format(copied=".copy()"))
    np.testing.assert_array_equal(simulated(sound), simulated(Greedy()))


class Inner(Greedy):
    def make(self, seed):
        return policies.Uniform().start(3, seed=seed)

    def __init__(self, is_seeded):
        super().__init__()
        self.is_seeded = is_seeded

    def start(self, arms, horizon, seed):
        self.seed = seed * self.is_seeded
        self.inner = self.make(self.seed)
        return super().start(arms, horizon, seed)

    def query(self):
        _, arm = self.inner.choose()
        self.inner.skip()
        return arm


class Late(Inner):
    def make(self, seed):
        return None

    def query(self):
        if self.t == 10:
            self.inner = np.random.default_rng(self.seed)
        return self.inner.integers(3) if self.inner else 0


@pytest.mark.parametrize("kind", [Inner, Late])
def test_an_inner_learner_and_a_late_generator_need_the_seed_too(kind):
    assert len(set(simulated(kind(is_seeded=True), 8))) > 1
    with pytest.raises(ValueError, match="`self.inner` ignores the seed"):
        simulated(kind(is_seeded=False))


def test_a_learner_that_start_returns_may_ask_for_the_played_reward():
    class Curious(Greedy):
        observe_played = True
        extra = 0

        def observe(self, query, reward, played=None, played_reward=None):
            self.extra += played_reward is not None

    class Factory:
        def start(self, arms, horizon, seed):
            return Curious().start(arms, horizon, seed)

    assert simulate(Factory(), ARMS, ROUNDS, 1, record="extra").extra[0, 0, -1] == ROUNDS


def test_a_frozen_scipy_law_follows_the_seed_that_start_gives_numpy():
    class Noisy(Greedy):
        def __init__(self):
            super().__init__()
            self.noise = stats.gumbel_r()

        def start(self, arms, horizon, seed):
            np.random.seed(seed)  # noqa: NPY002
            self.drawn = [self.noise.rvs(), stats.gumbel_r.rvs(random_state=seed), 0]
            return super().start(arms, horizon, seed)

    drawn = simulate(Noisy(), ARMS, 2, 3, record="drawn").drawn[0, :, -1].values
    assert (drawn[:, 0] == drawn[:, 1]).all() and len(set(drawn[:, 0])) == 3


def test_a_live_learner_that_all_replicates_share_is_refused():
    trained = policies.DecoupledTsallisINF().start(3, seed=0)

    class Warm:
        def start(self, arms, horizon, seed):
            return trained

    with pytest.raises(ValueError, match="trained`, which all replicates share"):
        simulate(Warm(), ARMS, ROUNDS, 2)


def best_arm(arm=2):
    return arm


RULES = [best_arm]


def test_a_function_that_the_code_names_is_itself_in_a_copy():
    def local(arm=2):
        return arm

    class Asking(Greedy):
        def choose(self):
            return (2 if self.first is local and self.second in RULES else 0), 0

        def observe(self, query, reward):
            pass

    policy = Asking()
    policy.first, policy.second = local, best_arm
    assert not simulate(policy, ARMS, ROUNDS, 2).pseudo_regret.any()
