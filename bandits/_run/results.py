"""Results as a labelled Dataset, and as a netCDF file."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from .. import _files
from .._engine import identity
from .._version import __version__
from .experiment import Experiment, Results

_VERSION = 1
FORMAT = {"format": "decoupled-bandits results", "format_version": _VERSION}
_SEAL = b"\nsha256 of the above: "  # netCDF readers ignore what follows a file's data


def dataset(
    results: Results, experiments: list[Experiment], axes: dict[str, list[Any]]
) -> xr.Dataset:
    """Label what `execute` returned. The experiments fill `axes` in row-major order."""
    shape, dims = [*map(len, axes.values())], (*axes, "replicate", "round", "arm")
    arrays = {name: x.reshape(*shape, *x.shape[1:]) for name, x in results.items()}
    first, replicates = experiments[0], results["reward"].shape[1]
    coords: dict[str, Any] = {name: _labels(values) for name, values in axes.items()}
    coords.update(replicate=np.arange(replicates), round=first.checkpoints)
    if any(first.record.values()):
        coords["arm"] = np.arange(max(e.arms for e in experiments))
        names = {tuple(getattr(e.environment, "arm_names", ()) or ()) for e in experiments}
        if len(names) == 1 and (only := names.pop()):
            coords["arm_name"] = "arm", list(only)
    about = {
        **FORMAT,
        "seed": str(first.seed) if first.seed >= 2**63 else first.seed,
        "replicates": replicates,
        "record": " ".join(results),
        "library_version": __version__,
        "code": identity.CORE,
    }
    return xr.Dataset({n: (dims[: x.ndim], x) for n, x in arrays.items()}, coords, about)


def _labels(values: list[Any]) -> np.ndarray:
    mixed = len({isinstance(value, str) for value in values}) > 1
    return np.array(values, object if mixed else None)


def save_results(runs: xr.Dataset, path: _files.PathLike) -> None:
    """Write what `simulate` or `sweep` returned to a netCDF-4 file, atomically.

    Plain ``xarray.open_dataset`` reads it too. It ends with a checksum.
    """
    if not isinstance(runs, xr.Dataset):
        kind = type(runs).__name__
        raise ValueError(f"runs is a {kind}: give the Dataset first and then the path.")
    # netCDF has no array of numbers and strings together.
    for name, x in runs.coords.items():
        if x.dtype == object and not all(isinstance(v, str) for v in x.values.flat):
            texts = np.vectorize(json.dumps)(x.values)
            runs = runs.assign_coords({name: (x.dims, texts, {"stored_as": "JSON"})})
    # Built in memory, because the HDF5 library does not survive a full disk.
    content = runs.assign_attrs(FORMAT).to_netcdf(engine="h5netcdf")
    with _files.replacing(path) as scratch, scratch.open("wb") as file:
        file.writelines([content, _SEAL, _checksum(content)])


def _checksum(content: Any) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _is_intact(content: bytes) -> bool:
    """Whether the checksum matches. The first release's files have none."""
    body = memoryview(content)[: -len(_SEAL) - 64]
    return content[len(body) : -64] != _SEAL or content[-64:] == _checksum(body)


def load_results(path: _files.PathLike) -> xr.Dataset:
    """Read a file written by `save_results` into memory, unless it is damaged."""
    runs = xr.Dataset()
    with Path(path).open("rb") as file, suppress(OSError, ValueError, KeyError):
        if _is_intact(file.read()):
            file.seek(0)
            runs = xr.load_dataset(file, engine="h5netcdf")
    if runs.attrs.get("format") != FORMAT["format"]:
        raise ValueError(
            f"{path} holds no results, or is damaged: give a file written by `save_results`."
        )
    _files.check_version(path, runs.attrs.get("format_version"), _VERSION)
    for name, x in runs.coords.items():
        if x.attrs.get("stored_as") == "JSON":
            values = np.vectorize(json.loads, [object])(x.values)
            runs = runs.assign_coords({name: (x.dims, values)})
    return runs
