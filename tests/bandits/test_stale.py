"""After a change to the code, neither a cache nor a worker gives the old result."""

import dataclasses
import functools
import importlib
import multiprocessing
import pickle
import sys
import types
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

from bandits import check_policy, environments, policies, simulate
from bandits._engine import identity, keys
from bandits._run import parcels, plan

ARMS = environments.Bernoulli([1, 0])
POLICY = """
from bandits import policies
{head}
class Mine(policies.Uniform):
    @staticmethod
    def distributions(s, t, p, q, rng):
        for j in range(p.size):
            p[j] = q[j] = j == {arm}
"""
PLAIN = """
{head}
class Mine:
    def start(self, arms, horizon, seed): return self
    def observe(self, query, reward): pass
    def choose(self):
        {first}
        return {arm}, 0
"""


def regret(policy, **options):
    return simulate(policy, ARMS, 100, 1, **options).pseudo_regret.values.max()


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a module and load it, or load it again."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    hidden = {}

    def write(name, source):
        (tmp_path / f"{name}.py").write_text(source)
        importlib.invalidate_caches()
        if name in hidden:
            return importlib.reload(sys.modules[name])
        hidden[name] = sys.modules.pop(name, None)
        return importlib.import_module(name)

    yield write
    for name, module in hidden.items():
        del sys.modules[name]
        if module:
            sys.modules[name] = module


@pytest.fixture(scope="module")
def process():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture
def pool(process, tmp_path):
    """A worker that lives on, and can import what `write` writes."""
    code = (
        f"import sys; sys.path.insert(0, {str(tmp_path)!r}); sys.dont_write_bytecode = True\n"
        "for name in 'mine', 'helper': sys.modules.pop(name, None)"
    )
    process.submit(exec, code, {}).result()
    return process


@pytest.mark.parametrize("template", [POLICY, PLAIN], ids=["compiled", "plain"])
def test_a_running_worker_gets_an_edited_module(template, write, pool, tmp_path):
    for arm in 1, 0:
        mine = write("mine", template.format(head="", first="", arm=arm))
        pool.submit(exec, "import mine", {}).result()
        assert regret(mine.Mine(), executor=pool, cache=tmp_path) == 100 * arm
    assert regret(mine.Mine(), cache=tmp_path) == 0


def test_a_running_worker_gets_a_variable_that_was_set_here(write, pool):
    helper = write("helper", "ARM = 1")
    mine = write("mine", POLICY.format(head="import helper", arm="helper.ARM"))
    assert regret(mine.Mine(), executor=pool) == 100
    helper.ARM = 0
    assert regret(mine.Mine(), executor=pool) == 0


def test_a_module_may_keep_a_log_or_a_memo(write, pool):
    mine = write("mine", PLAIN.format(head="LOG = []", first="LOG.append(1)", arm=1))
    assert regret(mine.Mine()) == 100
    assert regret(mine.Mine(), executor=pool) == 100


@pytest.mark.parametrize(
    ("helper", "head", "first"),
    [
        ("import threading\nLOCK = threading.Lock()", "import helper", ""),
        ("", "", "import helper"),
    ],
    ids=["holds a lock", "is imported in a function"],
)
def test_a_worker_refuses_an_old_module_that_cannot_be_sent(
    helper, head, first, write, pool
):
    write("helper", f"{helper}\ndef arm(): return 1")
    mine = write("mine", PLAIN.format(head=head, first=first, arm="helper.arm()"))
    assert regret(mine.Mine(), executor=pool) == 100
    write("helper", f"{helper}\ndef arm(): return 0")
    with pytest.raises(ValueError, match="another version of `helper.arm`.*restart"):
        regret(mine.Mine(), executor=pool)


@pytest.mark.parametrize(
    "settings",
    [
        "import collections\nS = collections.namedtuple('S', 'arm')({})",
        "import argparse\nS = argparse.Namespace(arm={})",
        "import pandas\nS = pandas.Series(dict(arm={}))",
        "class Settings: pass\nS = Settings()\nS.arm = {}",
        "import argparse\nS = argparse.Namespace(arm=1, arms=set([{}]))",
        "import collections\nS = collections.OrderedDict()\nS.arm = {}",
    ],
    ids=["named tuple", "namespace", "series", "object", "set", "ordered"],
)
def test_a_worker_refuses_old_settings(settings, write, pool):
    write("helper", settings.format(1))
    mine = write("mine", PLAIN.format(head="", first="import helper", arm="helper.S.arm"))
    assert regret(mine.Mine(), executor=pool) == 100
    write("helper", settings.format(0))
    with pytest.raises(ValueError, match="another version of .*helper.S`"):
        regret(mine.Mine(), executor=pool)


def test_a_worker_does_not_keep_a_method_that_was_deleted(write, pool):
    mine = write("mine", POLICY.format(head="", arm=1))
    assert regret(mine.Mine(), executor=pool) == 100
    del mine.Mine.distributions
    with pytest.raises(ValueError, match="another version of `mine.Mine`"):
        regret(mine.Mine(), executor=pool)


@pytest.mark.parametrize("name", ["trace", "wave", "scipy"])
def test_a_helper_counts_whatever_its_name(name, write):
    digests = set()
    for arm in 1, 0:
        write(name, f"ARM = {arm}")
        mine = write("mine", POLICY.format(head=f"import {name}", arm=f"{name}.ARM"))
        digests.add(keys.key(mine.Mine()))
        if name == "trace":
            assert regret(mine.Mine()) == 100 * arm
    assert len(digests) == 2


def test_the_standard_and_numerical_libraries_are_known_by_their_place():
    known = [sys, types, np, np.random, np.linalg, np.isclose, functools.partial, dict]
    known += [
        importlib.import_module(name) for name in ("math", "os.path", "scipy.special")
    ]
    assert [thing for thing in known if identity.is_foreign(thing)] == []
    assert identity.is_foreign(regret)


class InThisProcess(Executor):
    def __init__(self, pool):
        self.submit = pool.submit


def test_a_notebooks_class_still_follows_its_globals_after_being_sent_or_checked():
    scope = {"__name__": "__main__"}
    exec(POLICY.format(head="ARM = 1", arm="ARM"), scope)
    policy = scope["Mine"]()
    check_policy(policy, arms=2, horizon=10, worker=False)
    with ThreadPoolExecutor(1) as pool:
        assert regret(policy, executor=InThisProcess(pool)) == 100
    scope["ARM"] = 0
    assert regret(policy) == 0


HOLDERS = {
    "partial": "functools.partial(helper)",
    "cached": "functools.cache(helper)",
    "namespace": "types.SimpleNamespace(f=helper)",
    "method": "Box().get",
    "special method": "Box()",
    "slots": "Slotted(helper)",
    "made class": "dataclasses.make_dataclass('Made', [], namespace={'f': helper})",
    "function attribute": "tagged",
    "disguised": "functools.wraps(policies.Uniform.update)(lambda: helper())",
    "inner import": "importing",
}
HELD = """
import dataclasses, functools, types
from bandits import policies
def helper(): return {value}
def tagged(): return tagged.value
tagged.value = {value}
def importing():
    import mine
    return mine.helper()
class Box:
    def __getitem__(self, t): return helper()
    def get(self): return self[0]
class Slotted:
    __slots__ = ("f",)
    def __init__(self, f): self.f = f
held = {holder}
"""


@pytest.mark.parametrize("holder", HOLDERS)
def test_code_counts_however_it_is_held(holder, write):
    digests = []
    for value in 1, 2, 1:
        mine = write("mine", HELD.format(value=value, holder=HOLDERS[holder]))
        digests.append(keys.key(mine.held))
    assert digests[0] == digests[2] != digests[1]


VARIED = """
import abc, collections, dataclasses, enum, logging, re, typing
import numba, numpy as np, pandas as pd
class Mode(enum.Enum): A = 1; B = 2
class Pair(typing.NamedTuple): x: int; y: float = 0.5
@dataclasses.dataclass(slots=True)
class Tight: values: list = dataclasses.field(default_factory=list)
class Base(abc.ABC):
    @abc.abstractmethod
    def f(self): pass
def local():
    class Inner(Base):
        def f(self): return super().f()
    return Inner()
@numba.njit
def fast(x): return x + SHIFT
SHIFT = 1
THINGS = [
    Mode.A, {Mode.A, Mode.B}, Pair(1), Tight(), local(), fast, logging.getLogger("x"),
    re.compile("a"), pd.DataFrame({"a": [1]}), np.ma.masked_less(np.eye(2).T[::-1], 1),
    collections.defaultdict(lambda: 0), np.random.default_rng(0), {object(), object()},
]
def kernel(): return THINGS
"""


@pytest.mark.parametrize("holder", [*sorted(HOLDERS.keys() - {"cached"}), "varied"])
def test_a_worker_accepts_the_same_code_however_it_is_held(holder, write, pool):
    held = HOLDERS.get(holder, "kernel")
    source = VARIED * (holder == "varied") + HELD.format(value=1, holder=held)
    parcel = parcels.pack(write("mine", source).held)
    code = "from bandits._run import parcels; parcels.unpack(parcel)"
    pool.submit(exec, code, {"parcel": parcel}).result()


def test_an_attribute_that_is_no_field_counts():
    class Scaled(policies.Uniform):
        pass

    assert dataclasses.is_dataclass(Scaled)
    policy = Scaled()
    before = keys.key(policy)
    policy.factor = 2
    assert keys.key(policy) != before


def second_arm(s, t, p, q, rng):
    p[1] = q[1] = 1.0


def test_a_kernel_that_is_patched_into_the_library_counts(monkeypatch, tmp_path):
    assert regret(policies.Uniform(), cache=tmp_path) == 50
    monkeypatch.setattr(policies.Uniform, "distributions", staticmethod(second_arm))
    assert regret(policies.Uniform(), cache=tmp_path) == 100


def test_a_kernel_of_the_library_that_is_rewritten_in_place_is_refused(monkeypatch):
    assert regret(policies.Uniform()) == 50
    # This is what IPython's autoreload does to a function whose file was edited.
    monkeypatch.setattr(policies.Uniform.distributions, "__code__", second_arm.__code__)
    with pytest.raises(ValueError, match="rewritten after its first use.*restart"):
        regret(policies.Uniform())


@pytest.mark.parametrize("signatures", ["", "['int64(int64)']"])
def test_an_edit_under_a_vectorised_helper_takes_effect(write, signatures):
    head = f"import numba\nARM = 0\n@numba.vectorize({signatures})\ndef arm(t): return ARM"
    module = write("vectorised", POLICY.format(head=head, arm="arm(t)"))
    assert regret(module.Mine()) == 0
    module.ARM = 1
    assert regret(module.Mine()) == 100


def test_a_module_and_its_functions_share_their_globals_on_a_worker(write, pool):
    write("helper", "ARM = 1\ndef arm(): return ARM")
    source = PLAIN.format(head="import helper", first="helper.ARM = 0", arm="helper.arm()")
    assert regret(write("mine", source).Mine(), executor=pool) == 0


def test_a_class_that_is_imported_in_a_method_is_the_same_class_on_a_worker(write, pool):
    helper = write("helper", "import enum\nclass Mode(enum.Enum): GOOD = 0")
    first, arm = "from helper import Mode", "int(self.mode is not Mode.GOOD)"
    policy = write("mine", PLAIN.format(head="", first=first, arm=arm)).Mine()
    policy.mode = helper.Mode.GOOD
    assert regret(policy, executor=pool) == 0


@pytest.mark.parametrize("template", [POLICY, PLAIN], ids=["compiled", "plain"])
def test_a_worker_refuses_an_installed_policy_with_other_settings(
    template, pool, tmp_path, monkeypatch
):
    folder = tmp_path / "site-packages"
    folder.mkdir()
    source = template.format(head="ARM = 1", first="", arm="ARM")
    (folder / "mine.py").write_text(source)
    pool.submit(exec, f"import sys; sys.path.insert(0, {str(folder)!r})", {}).result()
    monkeypatch.syspath_prepend(folder)
    mine = importlib.import_module("mine")
    monkeypatch.setitem(sys.modules, "mine", sys.modules.pop("mine"))  # to be undone
    assert regret(mine.Mine(), executor=pool) == 100
    mine.ARM = 0
    with pytest.raises(ValueError, match="another version of `mine.ARM`"):
        regret(mine.Mine(), executor=pool)


def test_a_worker_empties_a_learners_cache_whichever_batch_it_gets(write, tmp_path):
    (tmp_path / "arm").write_text("1")
    head = (
        "import functools, pathlib\n@functools.cache\n"
        f"def arm(): return int(pathlib.Path({str(tmp_path / 'arm')!r}).read_text())"
    )
    mine = write("mine", PLAIN.format(head=head, first="", arm="arm()"))
    assert mine.arm() == 1
    (tmp_path / "arm").write_text("0")
    planned = plan.recording(plan.point(mine.Mine(), ARMS, 10, None, 0), ())
    assert not planned[0].run(range(4, 6))["pseudo_regret"].any()


def test_a_workers_classes_are_whole_before_their_modules_objects_are_made(write, pool):
    source = """
import dataclasses
@dataclasses.dataclass(frozen=True)
class Band:
    number: int
    def doubled(self): return 2 * self.number
BEST = {Band(5): 0}
"""
    helper = write("helper", source)
    arm = "helper.BEST.get(self.band, 1)"
    mine = write("mine", PLAIN.format(head="import helper", first="", arm=arm))
    mine.Mine.band = helper.Band(5)
    assert regret(mine.Mine(), executor=pool) == 0


def test_a_set_of_a_users_objects_reaches_a_worker(write, pool):
    head = (
        "class Band:\n    def __init__(self, n): self.n = n\n"
        "BANDS = {Band(n) for n in range(20)}"
    )
    arm = "min(band.n for band in BANDS)"
    mine = write("mine", PLAIN.format(head=head, first="", arm=arm))
    assert regret(mine.Mine(), executor=pool) == 0


def test_a_learner_keeps_its_views_on_a_worker_though_the_world_names_it(write, pool):
    head = """
import numpy as np
from bandits import environments
CONFIG = {}
class World(environments.Bernoulli):
    def setup(self, horizon, rng):
        return super().setup(horizon, rng) | {"size": len(CONFIG)}
"""
    mine = write(
        "mine", PLAIN.format(head=head, first="self.row[0] = 0", arm="self.all[0]")
    )
    policy = mine.CONFIG["learner"] = mine.Mine()
    policy.all = np.ones(2, int)
    policy.row = policy.all[:1]
    assert not simulate(
        policy, mine.World([1, 0]), 10, 1, executor=pool
    ).pseudo_regret.any()


def test_a_module_that_travels_knows_its_package(write):
    helper = write("helper", "def home(): return __package__")
    helper.__package__ = "lab"
    with parcels._sent_whole({"helper"}):
        (home,) = pickle.loads(parcels.pickled(helper.home, whole=[helper]))
    assert home is not helper.home and home() == "lab"
