"""The `bandits` command: its arguments, its errors and its exit codes."""

import argparse
import importlib
import io
import json
import os
import re
import sys
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from bandits import __version__

from . import read, replay, report
from .options import OPTIONS, Request, checked, flag, whole

FAILED, USAGE, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
_POLICIES = f"{', '.join(replay.POLICIES)}; or your own, as FILE.py:NAME"
_EPILOG = """For example: bandits replay scan.csv --channels 8 --threshold -80 --better lower.
The exit codes are 0 when done, 1 if a file cannot be read or written, 2 for wrong
arguments, 130 if interrupted and 141 if the output's reader goes away."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say("error", f"{message.rstrip('.')}. See {self.prog} --help.")
        self.exit(USAGE)


def _policies(text: str) -> list[tuple[str, Any]]:
    """Labels and policies, from names with commas between them. Case does not count."""
    letters = partial(re.compile(r"[\W_]").sub, "")
    known = {
        letters(alias.lower()): (label, policy)
        for name, (label, policy) in reversed(replay.POLICIES.items())
        for alias in (name, label, type(policy).__name__)
    }
    names = [text] if letters(text.lower()) in known else text.split(",")
    return [known.get(letters(name.lower())) or _own(name) for name in names]


def _own(text: str) -> tuple[str, Any]:
    """A user's policy or plain learner, or its class, named as FILE.py:NAME."""
    file, _, name = text.rpartition(":")
    if file.endswith(".py") and os.path.isfile(file):
        sys.path.insert(0, os.path.dirname(file))
        found = getattr(importlib.import_module(Path(file).stem), name, None)
        if hasattr(found, "start"):
            return name, found() if isinstance(found, type) else found
    raise argparse.ArgumentTypeError(f"give {_POLICIES}")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="bandits", description="Try decoupled bandits on measurements.")
    parser.add_argument("--version", action="version", version=f"bandits {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    inspect = commands.add_parser("inspect", help="say how a file is understood")
    output = inspect.add_mutually_exclusive_group()
    output.add_argument("--csv", action="store_true", help="print the reward table alone")
    run = commands.add_parser("replay", help="run the policies on a file and rank them")
    add = run.add_argument
    add("--policy", type=_policies, action="extend", help=f"default: {_POLICIES}")
    add("--replicates", default=32, metavar="N", help="runs (default 32)")
    add("--seed", default=0, metavar="N", help="decides all draws (default 0)")
    add("--out", type=Path, metavar="DIR", help="write figures and results there")
    for each in parser, inspect, run:
        each.epilog, each.allow_abbrev = _EPILOG, False
    for command, group in (inspect, output), (run, run):
        group.add_argument("--json", action="store_true", help="print JSON, for scripts")
        command.add_argument("file", metavar="FILE", help="a path, or - for stdin")
        add = command.add_argument_group("reading the file").add_argument
        for name, x in OPTIONS.items():
            add(flag(name)[1:-1], help=x.metadata["help"], **x.metadata["kind"][2])
    return parser


def _say(kind: str, message: object) -> None:
    if sys.stderr:
        print(f"bandits: {kind}:", report.as_typed(message), file=sys.stderr)


def _run(argv: Sequence[str] | None) -> None:
    args = (parser := _parser()).parse_args(argv)
    try:
        request = Request(**{name: getattr(args, name) for name in OPTIONS})
        replicates = checked("replicates", whole(2), getattr(args, "replicates", 2))
        seed = checked("seed", whole(0), getattr(args, "seed", 0))
    except ValueError as error:
        parser.error(str(error))
    try:
        table = read(args.file, request)
    except ValueError:
        if request.links and "Link" not in request.notes and not getattr(args, "csv", True):
            listing = report.aligned([("Link", "Rows"), *request.links.items()])
            print(json.dumps({"links": request.links}) if args.json else listing)
        raise
    for message in request.warnings:
        _say("warning", message)
    found = report.describe(args.file, table, request)
    if args.command == "replay":
        learners = dict(args.policy or replay.POLICIES.values())
        if args.out:
            args.out.mkdir(parents=True, exist_ok=True)
        runs = replay.replay(table, learners, replicates, seed)
        found.update(replay.summary(runs, learners))
        if args.out:
            from . import export  # only this needs matplotlib

            export.write(args.out, table, runs, found)
    if args.json:
        print(json.dumps(found, indent=1))
    elif args.command == "inspect" and args.csv:
        rows = pd.DataFrame(table.rewards, columns=map(report.as_text, found["arm_names"]))
        rows.to_csv(sys.stdout, index=False, lineterminator="\n")
    else:
        print((report.ranking if "policies" in found else report.inspection)(found))


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            try:
                _run(argv)
            finally:
                print(end="", flush=True)
        return 0
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        if error.filename is None and sys.stdout is sys.__stdout__:
            # Python flushes once more as it exits, and would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if isinstance(error, BrokenPipeError):
            return PIPE_CLOSED
        place = f"{error.filename}: " if error.filename is not None else ""
        _say("error", f"{place}{error.strerror or error}")
    except (ValueError, MemoryError) as error:
        _say("error", str(error) or "Out of memory: read a part of the file.")
    return FAILED
