"""Finished replicates on disk.

Each experiment has a folder for each kind of machine, with a file for each batch.
Files appear atomically and are checked when read, so processes share a cache without locks.
"""

import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import _checks, _files
from .._engine import identity, keys
from .experiment import SECONDS, STAMPS, Experiment, Results
from .plain import PlainExperiment

_VERSION = 3
MACHINE = "_machine"  # beside a batch's results, if they were made in another process


class Cache:
    """The entries in `folder`. Only those of one `machine`, which is asked for, are read."""

    def __init__(self, folder: Any, machine: Callable[[], str]) -> None:
        if folder is not False:
            folder = folder or os.environ.get("BANDITS_CACHE")
        if folder and not isinstance(folder, (str, os.PathLike)):
            raise _checks.refusal("cache", folder, "a folder, or False")
        self.folder = Path(folder).expanduser() if folder else None
        if self.folder and self.folder.is_file():
            raise ValueError(f"cache={str(folder)!r} is a file: give a folder.")
        self._machine = machine() if self.folder else ""
        self._keys: dict[Experiment, str] = {}
        self._worlds: dict[int, str] = {}
        self._warned = False

    def prepare(self, experiment: Experiment) -> Experiment:
        """The experiment as it must be run for its results to be kept, if they can be.

        Plain Python may read anything. A timing or a random `setup` is never the same twice.
        """
        is_unrepeatable = experiment.others or SECONDS in experiment.record
        if (
            self.folder is None
            or isinstance(experiment, PlainExperiment)
            or is_unrepeatable
        ):
            return experiment
        is_users_world = not identity.is_ours(type(experiment.environment))
        experiment = replace(experiment, stamped=is_users_world)
        world = id(experiment.environment)  # a sweep's points may share a large table
        if world not in self._worlds:
            self._worlds[world] = keys.key(experiment.environment)
        self._keys[experiment] = experiment.key() + self._worlds[world]
        return experiment

    def _entry(self, experiment: Experiment, machine: Any) -> Path:
        key = keys.key(self._keys[experiment], machine)
        return Path(self.folder or "", f"v{_VERSION}-{key[:40]}")

    def read(
        self, experiment: Experiment, replicates: int
    ) -> Iterator[tuple[range, Results]]:
        """Yield every stored batch of the first `replicates` that is still true."""
        if experiment not in self._keys:
            return
        for path in sorted(self._entry(experiment, self._machine).glob("*.npz")):
            batch = _batch(path, replicates)
            if not batch:
                continue
            try:
                found = _load(path, experiment, len(batch))
            except FileNotFoundError:  # another process removed it meanwhile
                continue
            except Exception as error:
                warnings.warn(
                    f"The cache entry {path} is damaged ({error}) and will be recomputed.",
                    stacklevel=5,
                )
                with suppress(OSError):
                    path.unlink()
                continue
            if _has_the_same_worlds(experiment, batch, found):
                yield batch, found

    def write(self, experiment: Experiment, batch: range, results: Results) -> None:
        """Store a batch. Failing to is no reason to lose the run."""
        if experiment not in self._keys:
            return
        entry = self._entry(experiment, results.get(MACHINE, self._machine))
        path = entry / f"{batch.start}-{batch.stop}.npz"
        # The prefix keeps a user's name from being taken for an argument of `savez`.
        arrays = {f"_{name}": values for name, values in results.items()}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with _files.replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, allow_pickle=False, entry=_label(path), **arrays)
        except OSError as error:
            if not self._warned:
                self._warned = True
                warnings.warn(
                    f"Results are not being cached in {self.folder}, but the run goes on. "
                    f"Free some space or choose a writable folder. ({error.strerror})",
                    stacklevel=5,
                )


def _batch(path: Path, replicates: int) -> range:
    """Those of the first `replicates` that a file holds, going by its name."""
    match = re.fullmatch(r"(\d+)-(\d+)", path.stem)
    if match is None:
        return range(0)
    start, stop = map(int, match.groups())
    return range(start, min(stop, replicates))


def _load(path: Path, experiment: Experiment, count: int) -> Results:
    """The first `count` replicates. The archive's own checksums catch changed bytes."""
    names = [*experiment.record, STAMPS] if experiment.stamped else experiment.record
    with path.open("rb") as file, np.load(file) as stored:
        if stored["entry"] != _label(path):
            raise ValueError("it belongs to another run")
        return {name: stored[f"_{name}"][:count] for name in names}


def _has_the_same_worlds(experiment: Experiment, batch: range, found: Results) -> bool:
    """Whether a user's environment still sets up each replicate as it did then."""
    if not experiment.stamped:
        return True
    return all(
        stamp == experiment.stamp(experiment.world(replicate))
        for replicate, stamp in zip(batch, found[STAMPS])
    )


def _label(path: Path) -> str:
    """What a file says that it is, so that one copied to another name is noticed."""
    return f"{path.parent.name}/{path.stem}"
