"""The options of `read_trace` and of the command, and what the reader says back.

Messages name options as flags between backticks, which `Request.spell` turns into Python.
"""

import argparse
import math
import re
import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any

import numpy as np

from . import cells
from .cells import Floats, Mask

Column = str | int
# What a value must be; how to convert it, or get None; and how argparse is to take it.
Kind = tuple[str, Callable[[Any], Any], dict[str, Any]]


def _finite(value: Any) -> float | None:
    return float(value) if math.isfinite(float(value)) else None


def _ends(value: Any) -> tuple[float, float] | None:
    low, high = map(float, value)
    return (low, high) if 0 < high - low < math.inf else None


def _several(value: Any) -> list[Any]:
    return [value] if np.isscalar(value) else list(value)


def _spans(value: Any) -> list[str]:
    pair = isinstance(value, tuple) and [isinstance(x, Real) for x in value] == [True, True]
    return [":".join(map(str, _several(x))) for x in ([value] if pair else _several(value))]


def whole(least: int, metavar: str = "N") -> Kind:
    def convert(value: Any) -> int | None:
        return int(value) if float(value) % 1 == 0 and float(value) >= least else None

    return f"a whole number of at least {least}", convert, {"metavar": metavar}


def _choice(*words: str) -> Kind:
    return " or ".join(words), dict(zip(words, words)).get, {"metavar": "|".join(words)}


_NUMBER: Kind = "a number", _finite, {"metavar": "X"}
_RANGE: Kind = "two numbers, the lower first", _ends, {"nargs": 2, "metavar": "X"}
_FILL: Kind = "drop or a number", lambda x: x if x == "drop" else _finite(x), _NUMBER[2]
_HERTZ: Kind = "hertz, as in 200k", lambda x: _finite(cells.hertz(x)) or None, {}
_SWITCH: Kind = "True or False", bool, {"action": argparse.BooleanOptionalAction}
_COLUMN: Kind = "a name or a number", lambda x: x, {"metavar": "COL"}
_COLUMNS: Kind = "names or numbers", _several, {"metavar": "COL", "action": "append"}
_SPANS: Kind = "names or ranges", _spans, {"metavar": "NAME|LOW:HIGH", "action": "append"}
_LINK: Kind = "a link's name", lambda x: ",".join(map(str, _several(x))), {}
_CODEC: Kind = "a name such as cp1251", lambda x: x if "a".encode(x) else None, {}


def _option(kind: Kind, help: str, default: Any = None) -> Any:
    return field(default=default, metadata={"kind": kind, "help": help})


@dataclass(kw_only=True)
class Options:
    """Every option, once. The flags, `read_trace`'s signature and both helps follow."""

    range: tuple[float, float] | None = _option(_RANGE, "Map this range onto [0, 1].")
    threshold: float | None = _option(_NUMBER, "Or reward 1 at this value or better.")
    better: str | None = _option(_choice("higher", "lower"), "higher or lower is better.")
    clip: bool = _option(_SWITCH, "Move values outside the range to its ends.", False)
    missing: Any = _option(_FILL, "Fill in this value, or 'drop' rounds that lack one.")
    hold: int = _option(whole(1), "The number of rounds that each row lasts.", 1)
    bernoulli: bool | None = _option(_SWITCH, "Draw 0 or 1, as held rows do by default.")
    link: Any = _option(_LINK, "The link to read, such as 0,18 for sender and receiver.")
    only: Any = _option(_SPANS, "Keep these channels, or (low, high) hertz.", ())
    exclude: Any = _option(_SPANS, "Leave out these channels, or hertz.", ())
    channels: int | None = _option(whole(2), "Group a capture's bins into this many.")
    channel_width: float | None = _option(_HERTZ, "Or into channels this many hertz wide.")
    header: int | None = _option(whole(0, "LINE"), "The line of names, or 0 if none.")
    time_column: Column | None = _option(_COLUMN, "A name, a number from 1, or 'none'.")
    channel_column: Column | None = _option(_COLUMN, "A long table's channels, or 'none'.")
    value_column: Column | None = _option(_COLUMN, "A long table's values.")
    link_column: Any = _option(_COLUMNS, "The columns that name a link, or 'none'.", ())
    ignore: Any = _option(_COLUMNS, "Columns to leave out.", ())
    keep_order: bool = _option(_SWITCH, "Trust the rows' order over their times.", False)
    sort: bool = _option(_SWITCH, "Or sort by time, even if the clock goes back.", False)
    date_order: str | None = _option(_choice("dmy", "mdy"), "01/02/2024 is dmy or mdy.")
    decimal: str | None = _option(_choice("point", "comma"), "The mark: point or comma.")
    encoding: str | None = _option(_CODEC, "If not UTF-8, UTF-16, UTF-32 or Windows-1252.")


ADVICE = re.compile(r"`(--[a-z](?:[^`'\"]|'[^']*'|\"'\")*)`")  # flags, in a message
OPTIONS = {option.name: option for option in fields(Options)}


def flag(name: str, *values: object) -> str:
    """An option as advice, once for each of the first values, quoted for the shell."""
    words = [" ="[x[:1] == "-"] + shlex.quote(x) for x in map(str, values[:20])]
    name = "--" + name.replace("_", "-")
    return f"`{' '.join(name + word for word in words) or name}`"


def checked(name: str, kind: Kind, value: Any) -> Any:
    with suppress(ValueError, TypeError, LookupError):
        if (converted := kind[1](value)) is not None:
            return converted
    raise ValueError(f"{flag(name)}: {value!r} is not allowed: give {kind[0]}.")


class Request(Options):
    """Checked options, and an account of the reading."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{name: x for name, x in options.items() if x is not None})
        self.notes: dict[str, str] = {}  # how the file was understood, by topic
        self.warnings: list[str] = []  # what was clipped, filled or dropped
        self.warn = self.warnings.append
        self.links: dict[str, int] = {}  # the number of rows of each link
        for name, option in OPTIONS.items():
            if (value := getattr(self, name)) is not option.default:
                setattr(self, name, checked(name, option.metadata["kind"], value))
        for one, other in ("range", "threshold"), ("channels", "channel_width"):
            if None not in (getattr(self, one), getattr(self, other)):
                raise ValueError(f"{flag(one)}, {flag(other)}: give only one of the two.")
        self.scaled = self.range is not None or self.threshold is not None
        if self.scaled and not self.better:
            ways = "`--better higher` (delivery) or `--better lower` (interference)"
            raise ValueError(f"Say which values are better: add {ways}.")

    def matches(self, names: list[str], numbers: Floats, menu: str) -> tuple[Mask, Mask]:
        """The channels that `only` picks, and `exclude`, by their names or their numbers."""
        found = np.full(len(numbers), not self.only), np.full(len(numbers), False)
        plain = np.array([*map(cells.plain, names)] or [" "])
        for option, picked in zip(("only", "exclude"), found):
            for span in getattr(self, option):
                low, _, high = map(cells.hertz, span.partition(":"))
                hits = (plain == cells.plain(span)) | (low <= numbers) & (numbers <= high)
                if not hits.any():
                    raise ValueError(f"{flag(option, span)} matches nothing: give {menu}.")
                picked |= hits
        return found

    def spell(self, advice: re.Match[str]) -> str:
        """Flags as keyword arguments. Lists include what has been given already."""
        given: dict[str, list[str]] = {}
        for part in re.split(" (?=--[a-z])", advice[1]):
            name, *words = shlex.split(re.sub("^([a-z-]+)=", r"\1 ", part[2:]))
            old = getattr(self, name := name.replace("-", "_"), None)
            given.setdefault(name, [*map(str, old)] if words and type(old) is list else [])
            given[name] += words
        return ", ".join(map(_keyword, given, given.values()))


def _keyword(name: str, words: list[str]) -> str:
    option = OPTIONS.get(name.removeprefix("no_"))
    if option and option.metadata["kind"] is _SWITCH:
        return f"{option.name}={option.name == name}"
    bare = r"-?(0|[1-9]\d*)(\.\d*[1-9])?"
    text = ", ".join(x if re.fullmatch(bare, x) else repr(x) for x in words)
    form = "{}" if len(words) == 1 else "({})" if name == "range" else "[{}]"
    return f"{name}={form.format(text)}" if words else name
