"""The same bits from threads, processes and a cluster."""

import _thread
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pytest
import xarray as xr

from bandits import environments, policies, simulate, sweep
from bandits._run import parcels, plan
from bandits._run import workers as _workers
from bandits._run.experiment import Experiment

# As in a notebook: a class that no worker can import.
NOTEBOOK = {"__name__": "__main__"}
exec(
    """
from dataclasses import dataclass
from bandits import policies, uniform

@dataclass(frozen=True)
class Coin(policies.Uniform):
    @staticmethod
    def distributions(s, t, p, q, rng):
        arm = int(uniform(rng) * p.size)
        for j in range(p.size):
            p[j] = q[j] = j == arm

class Turns:
    def start(self, arms, horizon, seed):
        self.arms, self.arm = arms, seed % arms
        return self
    def choose(self):
        return self.arm, self.arm
    def observe(self, query, reward):
        self.arm = (self.arm + (reward < 0.5)) % self.arms
""",
    NOTEBOOK,
)
POLICY = policies.DecoupledTsallisINF()
LEARNERS = {"Tsallis": POLICY, "own": NOTEBOOK["Coin"](), "plain": NOTEBOOK["Turns"]()}
TABLE = environments.Table(np.random.default_rng(0).random((20_000, 10)))
ARMS = environments.GoodSet(3, 0.2)


def run(**options):
    return simulate(LEARNERS, TABLE, 300, 8, record=["regret", "q", "arms"], **options)


@pytest.fixture(scope="module")
def expected():
    return run(workers=1)


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    # Either of these lets Dask drop a worker's copy of a table and fetch it again.
    steady = {"work-stealing": False, "active-memory-manager.start": False}
    with (
        pytest.importorskip("dask").config.set(
            {f"distributed.scheduler.{name}": value for name, value in steady.items()}
        ),
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


class Foreign(Executor):
    """An executor that the library knows nothing about."""

    def __init__(self, pool):
        self.submit = pool.submit


def test_threads(expected):
    xr.testing.assert_identical(run(workers=2), expected)
    with ThreadPoolExecutor(3) as pool:
        xr.testing.assert_identical(run(executor=pool), expected)


@pytest.mark.parametrize("other", [POLICY, LEARNERS["plain"]], ids=["compiled", "plain"])
def test_an_error_on_one_thread_stops_a_run_of_days_on_another(other):
    class Failing(policies.Uniform):
        @staticmethod
        def distributions(s, t, p, q, rng):
            p[0] = q[0] = 1.0 if t < 10**6 else 0.5

    with pytest.raises(ValueError, match="Failing.distributions gave p"):
        simulate([other, Failing()], ARMS, 10**12, 1, workers=2)


def test_a_spawned_process(pool, expected):
    xr.testing.assert_identical(run(executor=pool), expected)
    xr.testing.assert_identical(run(executor=Foreign(pool)), expected)


def test_what_cannot_be_sent_is_named(pool):
    policy = NOTEBOOK["Turns"]()
    policy.lock = threading.Lock()
    with pytest.raises(ValueError, match="^Policy 'mine' cannot be pickled for a worker"):
        simulate({"ours": POLICY, "mine": policy}, ARMS, 10, executor=pool)


def test_a_lock_of_a_module_is_not_taken_for_its_data():
    assert parcels._may_change_on_the_way(threading.Lock())


def test_a_function_is_itself_at_every_point_of_a_sweep(pool):
    def option():
        pass

    class Choosy:
        def start(self, arms, horizon, seed):
            self.arm = int(self.given is not option)
            return self

        def choose(self):
            return self.arm, 0

        def observe(self, query, reward):
            pass

    mine = Choosy()
    mine.given = option
    grid = {"arms": [2], "gap": [0.1, 0.2, 0.4]}
    runs = sweep([mine, POLICY], environments.GoodSet, grid, 10, 1, executor=pool)
    assert not runs.pseudo_regret.sel(policy="Choosy").any()


def test_a_cluster_gets_the_table_once(client, expected, monkeypatch):
    sent, submit = [], client.submit

    def spy(function, *arguments, **options):
        sent.extend(len(a) for a in arguments if isinstance(a, bytes))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(client, "submit", spy)
    xr.testing.assert_identical(run(executor=client), expected)
    assert TABLE.rewards.nbytes < sum(sent) < 1.1 * TABLE.rewards.nbytes
    logs = client.run(lambda dask_worker: list(dask_worker.transfer_incoming_log))
    for log in logs.values():
        assert sum(entry["total"] for entry in log) < 1.1 * TABLE.rewards.nbytes


def test_the_scheduler_can_be_named_in_the_environment(client, expected, monkeypatch):
    monkeypatch.setenv("BANDITS_SCHEDULER", client.scheduler.address)
    monkeypatch.setattr(Experiment, "run", None)  # nothing may run in this process
    xr.testing.assert_identical(run(), expected)


@pytest.mark.parametrize("policy", [POLICY, LEARNERS["plain"]], ids=["compiled", "plain"])
@pytest.mark.parametrize("kind", ["threads", "pool", "foreign", "client"])
def test_ctrl_c_frees_the_workers_from_a_run_of_days(kind, policy, request, tmp_path):
    if kind == "foreign":
        executor = Foreign(request.getfixturevalue("pool"))
    else:
        executor = None if kind == "threads" else request.getfixturevalue(kind)

    class Telling(environments.GoodSet):
        def setup(self, horizon, rng):
            with (tmp_path / "calls").open("a") as file:
                file.write("x")
            return super().setup(horizon, rng)

    def interrupt():
        # The caller sets up twice to check, and once more to compile for its own threads.
        # For an executor it does so for each batch, and so does the worker.
        begun = 8 if executor else 4
        while (tmp_path / "calls").stat().st_size < begun:
            time.sleep(0.01)
        # Python drops an interrupt that lands in a finaliser, so press again as a user would.
        wait = 0.2
        while not stopped.wait(wait):
            _thread.interrupt_main()
            wait = 30

    (tmp_path / "calls").touch()
    threads, stopped = set(threading.enumerate()), threading.Event()
    request.addfinalizer(stopped.set)
    # `pytest &` ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        simulate(policy, Telling(3, 0.2), 10**12, 4, workers=2, executor=executor)
    stopped.set()
    for thread in set(threading.enumerate()) - threads:
        if "ThreadPool" in thread.name:
            thread.join(60)
            assert not thread.is_alive()
    if kind == "client":
        for address in executor.nthreads():
            assert executor.submit(int, workers=[address], pure=False).result(60) == 0
    elif executor:
        assert executor.submit(int).result(60) == 0


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_a_worker_killed_mid_run(client):
    arguments = POLICY, ARMS, 500_000, 8
    pids, killed = client.run(os.getpid), []

    def kill_a_busy_worker():
        for _ in range(3000):
            for address, tasks in client.processing().items():
                if any(str(task).startswith("_work") for task in tasks):
                    os.kill(pids[address], signal.SIGKILL)
                    return killed.append(address)
            time.sleep(0.01)

    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    runs = simulate(*arguments, executor=client)
    killer.join()
    assert killed
    xr.testing.assert_identical(runs, simulate(*arguments))


def test_a_slow_learner_is_stopped_at_its_next_round(pool, tmp_path):
    class Slow:
        def start(self, arms, horizon, seed):
            return self

        def choose(self):
            with (tmp_path / "rounds").open("a") as file:
                file.write("x")
            while not (tmp_path / "stopped").exists():
                time.sleep(0.01)
            time.sleep(0.1)
            return 0, 0

        def observe(self, query, reward):
            pass

    class Interrupted(Foreign):
        """Ctrl-C comes as the third batch is sent, with the first in its first round."""

        def __init__(self):
            self.sent = 0

        def submit(self, *call):
            self.sent += 1
            if self.sent < 3:
                return pool.submit(*call)
            while not (tmp_path / "rounds").exists():
                time.sleep(0.01)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(Slow(), ARMS, 1000, 32, executor=Interrupted())
    (tmp_path / "stopped").touch()
    pool.submit(int).result(60)
    assert (tmp_path / "rounds").read_text() == "x"


def test_a_run_can_be_stopped_early_however_much_a_round_costs():
    policy = policies.DecoupledTsallisINF(queries=100_000)
    (experiment,) = plan.recording(plan.point(policy, ARMS, 10**6, None, 0), ())

    def stop(rounds):
        raise KeyboardInterrupt(rounds)

    with pytest.raises(KeyboardInterrupt) as stopped:
        experiment.run(range(1), stop)
    assert stopped.value.args[0] < 2000  # a round makes 100,000 draws


ORPHANING = """
import multiprocessing, os
from concurrent.futures import ProcessPoolExecutor
from bandits import environments, policies, simulate

class Telling(environments.GoodSet):
    def setup(self, horizon, rng):
        if multiprocessing.parent_process():
            os.write(1, f"{os.getpid()}\\n".encode())
        return super().setup(horizon, rng)

with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
    simulate(policies.Uniform(), Telling(3, 0.2), 10**12, 2, executor=pool)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_pool_ends_with_the_process_that_was_killed():
    with subprocess.Popen(
        [sys.executable, "-c", ORPHANING], stdout=subprocess.PIPE
    ) as parent:
        orphans = set()
        while len(orphans) < 2:
            orphans.add(psutil.Process(int(parent.stdout.readline())))
        parent.kill()
        try:
            parent.communicate(timeout=60)  # it waits for all that hold the pipe
        finally:
            for orphan in orphans:
                with suppress(psutil.NoSuchProcess):
                    orphan.kill()


def test_a_worker_that_reads_other_data_refuses(pool, monkeypatch):
    class Measured(environments.GoodSet):
        def setup(self, horizon, rng):
            mean = float(os.environ.get("MEASURED_MEAN", "0.5"))
            return environments.Bernoulli([mean, 0.25]).setup(horizon, rng)

    assert (
        simulate(
            policies.Uniform(), Measured(2, 0), 8, 1, executor=pool
        ).pseudo_regret.max()
        == 1
    )
    monkeypatch.setenv("MEASURED_MEAN", "0.75")  # the worker has started already
    with pytest.raises(ValueError, match="another world on a worker"):
        simulate(policies.Uniform(), Measured(2, 0), 8, 1, executor=pool)


def test_a_worker_with_other_code_refuses():
    with pytest.raises(ValueError, match="another version"):
        _workers._work("other", *[None] * 5)
