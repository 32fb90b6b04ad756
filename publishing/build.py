"""Bring the chapters' runs up to date, for a whole book or for one figure."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from . import kernels
from .chapters import Chapter, Failure
from .execution import Run, execute
from .folders import scratch, swap, write

CORES = min(os.cpu_count() or 1, 8)
_DESCRIBED = ("parameters", "caption", "draft", "data_sha256")


def runs(
    root: Path, chapters: list[Chapter], chosen: list[Chapter], settings: dict[str, str]
) -> dict[str, Run]:
    """Run those `chosen` that are out of date. Return every chapter's last run, by name."""
    settings = {"BANDITS_CACHE": str(root / "_build" / "cache"), **settings}
    last = {c.name: Run(root / "_build" / "executed" / c.name) for c in chapters}
    stale = []
    for chapter in chapters:
        # A parameter may name a file, whose contents the key does not cover.
        reads_file = any(isinstance(value, str) for value in chapter.overrides.values())
        if last[chapter.name].about.get("key") == chapter.key() and not reads_file:
            last[chapter.name].refresh(chapter)
        elif any(chapter.name == other.name for other in chosen):
            stale.append(chapter)
    with scratch(root) as folder:
        _execute_all(stale, last, folder, settings)
    _check_verdicts([(chapter, last[chapter.name]) for chapter in chosen])
    return last


def figure(chapter: Chapter, id: str, settings: dict[str, str]) -> Path:
    """Run a chapter as far as one figure, and return the path of its record."""
    build = chapter.root / "_build"
    with scratch(chapter.root) as folder:
        run = execute(
            chapter, folder / "run", {"BANDITS_CACHE": str(build / "cache"), **settings}
        )
        record, target = run.record(id), build / "html" / "figures"
        # The built book gets the files only if its page would describe them rightly.
        built = target / f"{id}.json"
        if built.exists():
            fits = all(json.loads(built.read_bytes())[n] == record[n] for n in _DESCRIBED)
        else:
            fits = not chapter.overrides
        target = target if fits else build / "figures"
        target.mkdir(parents=True, exist_ok=True)
        for path in (run.folder / "figures").glob(f"{id}.*"):
            write(target / path.name, path.read_bytes())
    return target / f"{id}.json"


def _execute_all(
    chapters: list[Chapter], last: dict[str, Run], folder: Path, settings: dict[str, str]
) -> None:
    """A chapter that fails does not stop the others, whose work is kept."""

    def run(chapter: Chapter) -> str:
        began = time.monotonic()
        swap(
            execute(chapter, folder / chapter.name, settings).folder,
            last[chapter.name].folder,
        )
        return f"{chapter.name} ({time.monotonic() - began:.0f} s)"

    print(f"Notebooks to run: {len(chapters)}", flush=True)
    if chapters:
        kernels.server()
    # One notebook more than cores, since each also waits: for its kernel, and between cells.
    pool, failures = ThreadPoolExecutor(CORES + 1), []
    try:
        for n, done in enumerate(as_completed([pool.submit(run, c) for c in chapters]), 1):
            try:
                outcome = done.result()
            except Failure as failure:
                failures.append(str(failure))
                outcome = failures[-1].splitlines()[-1]
            print(f"[{n}/{len(chapters)}] {outcome}", flush=True)
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        kernels.stop()
        raise
    finally:
        pool.shutdown()
    if failures:
        raise Failure("\n\n".join(failures))


def _check_verdicts(runs: list[tuple[Chapter, Run]]) -> None:
    """At its default parameters, a chapter's verdicts must be those its text describes."""
    wrong = []
    for chapter, run in runs:
        for claim in run.shown("claim"):
            if claim["verdict"] != claim["expected"] and not chapter.draft:
                line = (
                    f"{chapter.name}: {claim['id']} is {claim['verdict']}, but the text says "
                    f"{claim['expected']} (measured {claim['measured']['text']}, control "
                    f"{claim['control']['text']}, criterion {claim['criterion']})"
                )
                if chapter.overrides:
                    print(f"note: {line}")
                else:
                    wrong.append(line)
    if wrong:
        raise Failure(
            "\n".join([*wrong, "Find the fault, or make the text say what is true."])
        )
