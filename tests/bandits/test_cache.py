import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import bandits
from bandits import environments, policies, simulate
from bandits._engine import identity, jit
from bandits._run import workers
from bandits._run.experiment import Experiment

POLICY, ARMS = policies.DecoupledTsallisINF(), environments.GoodSet(3, 0.2)
LONG = 500_000  # each replicate of four this long has a file of its own
SCRIPT = f"""
import sys
from bandits import environments, policies, simulate
arms = environments.GoodSet(3, 0.2)
simulate(policies.DecoupledTsallisINF(), arms, {LONG}, 12, cache=sys.argv[1], workers=1)
"""


@pytest.fixture
def computed(monkeypatch):
    """The replicates that really get run."""
    done, run = [], Experiment.run

    def spy(self, batch, *others):
        done.extend(batch)
        return run(self, batch, *others)

    monkeypatch.setattr(Experiment, "run", spy)
    return done


def test_more_or_fewer_replicates_reuse_the_stored_ones(tmp_path, computed):
    expected = simulate(POLICY, ARMS, 1000, 12, record="q")
    computed.clear()
    for count in 8, 12, 3:
        runs = simulate(POLICY, ARMS, 1000, count, record="q", cache=tmp_path)
        xr.testing.assert_equal(runs, expected.isel(replicate=slice(count)))
    assert sorted(computed) == list(range(12))


@pytest.mark.parametrize(
    "change",
    [
        {"policies": policies.DecoupledTsallisINF(0.6)},
        {"environment": environments.Table([[0, 1]] * 2999 + [[0, 0.5]])},
        {"seed": 1},
        {"horizon": 999},
        {"checkpoints": [5]},
        {"record": "p"},
    ],
)
def test_any_change_is_a_new_entry(change, tmp_path, computed):
    table = environments.Table([[0, 1]] * 3000)
    base = {"policies": POLICY, "environment": table, "replicates": 1, "cache": tmp_path}
    simulate(**base)
    simulate(**{**base, **change})
    assert computed == [0, 0]


@pytest.mark.parametrize("damage", ["torn", "empty", "flipped", "misplaced"])
def test_a_damaged_entry_is_recomputed_with_a_warning(damage, tmp_path, computed):
    expected = simulate(POLICY, ARMS, LONG, 4, cache=tmp_path)
    first, second, *_ = sorted(tmp_path.glob("*/*.npz"))
    data = first.read_bytes()
    number = expected.pseudo_regret[0, 0, -1].values.tobytes()
    first.write_bytes(
        {
            "torn": data[:300],
            "empty": b"",
            "flipped": data.replace(number, number[::-1]),
            "misplaced": second.read_bytes(),
        }[damage]
    )
    computed.clear()
    with pytest.warns(UserWarning, match="damaged"):
        xr.testing.assert_identical(
            simulate(POLICY, ARMS, LONG, 4, cache=tmp_path), expected
        )
    simulate(POLICY, ARMS, LONG, 4, cache=tmp_path)
    assert computed == [0]


def test_compiled_runs_are_stored_while_a_plain_learner_is_busy(tmp_path, computed):
    class Waiting:
        """Its first round lasts until the others' four files are there."""

        def start(self, arms, horizon, seed):
            return self

        def choose(self):
            for _ in range(6000):
                if len(list(tmp_path.glob("*/*.npz"))) == 4:
                    break
                time.sleep(0.01)
            raise KeyboardInterrupt

        def observe(self, query, reward):
            pass

    with pytest.raises(KeyboardInterrupt):
        simulate([Waiting(), POLICY], ARMS, LONG, 4, cache=tmp_path)
    computed.clear()
    simulate(POLICY, ARMS, LONG, 4, cache=tmp_path)
    assert not computed


def test_a_full_disk_costs_only_the_cache(tmp_path, full_disk):
    with pytest.warns(UserWarning, match="not being cached.*No space") as caught:
        runs = simulate(POLICY, ARMS, LONG, 4, cache=tmp_path)
    xr.testing.assert_identical(runs, simulate(POLICY, ARMS, LONG, 4))
    assert len(caught) == 1
    assert not list(tmp_path.glob("*/*"))


def test_another_cpu_has_entries_of_its_own(tmp_path, computed, monkeypatch):
    monkeypatch.setattr(identity, "machine", identity.machine.__wrapped__)
    for target in jit.target(), "another CPU", jit.target():
        monkeypatch.setattr(jit, "target", lambda target=target: target)
        simulate(POLICY, ARMS, 100, 1, cache=tmp_path)
    assert computed == [0, 0]


def test_a_clusters_results_are_kept_for_its_own_machines(tmp_path, computed):
    class Cluster(Executor):
        """Its workers say that they have another CPU."""

        def submit(self, function, *arguments):
            if function is identity.machine:
                return pool.submit(str, "far")
            return pool.submit(lambda: function(*arguments) | {workers.MACHINE: "far"})

    with ThreadPoolExecutor(1) as pool:
        for executor, runs in (Cluster(), 1), (Cluster(), 1), (None, 2):
            simulate(POLICY, ARMS, 100, 1, cache=tmp_path, executor=executor)
            assert len(computed) == runs


def test_a_schedule_that_is_read_from_a_file_is_never_stale(tmp_path):
    class FromFile(policies.DecoupledTsallisINF):
        def setup(self, arms, horizon):
            eta = float((tmp_path / "eta.txt").read_text())
            return super().setup(arms, horizon) | {"eta": eta}

    def run(eta, cache):
        (tmp_path / "eta.txt").write_text(eta)
        return simulate(FromFile(), ARMS, 300, 2, cache=cache)

    before, after = run("1", tmp_path), run("0.1", tmp_path)
    assert not after.equals(before)
    xr.testing.assert_identical(after, run("0.1", False))


def test_false_overrides_the_default_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BANDITS_CACHE", str(tmp_path))
    simulate(POLICY, ARMS, 10, 1, cache=False)
    assert not list(tmp_path.iterdir())
    simulate(POLICY, ARMS, 10, 1)
    assert list(tmp_path.iterdir())


def test_a_file_that_only_a_later_replicate_reads_is_never_stale(tmp_path, computed):
    class Days(environments.GoodSet):
        def setup(self, horizon, rng):
            means = np.loadtxt(tmp_path / f"{rng.integers(2)}.txt")
            return environments.Bernoulli(means).setup(horizon, rng)

    def run(cache):
        computed.clear()
        return simulate(POLICY, Days(2, 0), LONG, 4, seed=1, cache=cache).pseudo_regret

    for day in 0, 1:
        np.savetxt(tmp_path / f"{day}.txt", [0.9, 0.1])
    run(tmp_path / "cache")
    for day in 0, 1:
        np.savetxt(tmp_path / f"{day}.txt", [0.6, 0.4])
        expected = run(None)
        xr.testing.assert_identical(run(tmp_path / "cache"), expected)
        assert 0 < len(computed) < 4
        xr.testing.assert_identical(run(tmp_path / "cache"), expected)
        assert not computed


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
def test_a_killed_run_resumes_with_the_same_bits(tmp_path, computed, monkeypatch):
    monkeypatch.setattr(jit, "users_overloads", list)  # other tests' would change the key
    expected = simulate(POLICY, ARMS, LONG, 12)
    computed.clear()
    process = subprocess.Popen([sys.executable, "-c", SCRIPT, tmp_path])
    while not list(tmp_path.glob("*/*.npz")) and process.poll() is None:
        time.sleep(0.01)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    xr.testing.assert_identical(simulate(POLICY, ARMS, LONG, 12, cache=tmp_path), expected)
    assert 0 < len(computed) < 12


def test_runs_side_by_side_share_a_folder(tmp_path):
    def run(count, cache=tmp_path):
        return simulate(POLICY, ARMS, 5000, count, cache=cache)

    counts = [12, 12, 40, 7, 40, 23]
    with ThreadPoolExecutor(len(counts)) as pool:
        for count, runs in zip(counts, pool.map(run, counts)):
            xr.testing.assert_identical(runs, run(count, None))


def test_an_edited_library_and_a_broken_compile_cache_never_give_old_results(tmp_path):
    library = tmp_path / "bandits"
    shutil.copytree(
        Path(bandits.__file__).parent, library, ignore=shutil.ignore_patterns("__py*")
    )
    # An edit that only the compiled code can see.
    with (library / "environments" / "__init__.py").open("a") as file:
        file.write(
            "\nPAY = 1.0\nclass Probe(GoodSet):\n @staticmethod\n"
            " def reward(s, t, arm, mean, u): return PAY\n"
        )
    code = "from bandits import environments as e; print(e.Probe(2, 0).sample(1)[0, 0])"

    def reward(**settings):
        settings = os.environ | {"PYTHONPATH": str(tmp_path)} | settings
        settings.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-B", "-c", code]
        return float(subprocess.check_output(command, cwd=tmp_path, env=settings))

    assert reward() == 1
    source = library / "environments" / "__init__.py"
    source.write_bytes(source.read_bytes().replace(b"PAY = 1.0", b"PAY = 0.5"))
    assert reward() == 0.5
    compiled = list(library.rglob("*.nbc"))
    assert compiled
    for path in compiled:
        path.write_bytes(path.read_bytes()[:100])
    assert reward() == 0.5
    # Files in place of numba's folders make an install that even root cannot write to.
    for folder in {path.parent for path in compiled}:
        shutil.rmtree(folder)
        folder.touch()
    assert reward(XDG_CACHE_HOME=str(source), HOME=str(source)) == 0.5
