"""Put rows in order by their times, however those are spelt."""

import re
import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from . import cells
from .cells import Floats, Ints
from .sheet import Sheet

_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.] ?(\d\d?)[-/.]")
_STAMP = re.compile(r"([-\d./]{8,10})(?! \d\d:)[-_ ](\d\d)\D?(\d\d)\D?(\d\d)")


class Clock(NamedTuple):
    """Each row's time, from `column`. A step of one `tick` may be only rounding."""

    seconds: Floats
    tick: float = 0
    column: int = 0


def read(sheet: Sheet, columns: list[int]) -> Clock:
    """The times in one column, or in a date and a clock; or else the rows' numbers."""
    sheet.request.notes["Time"] = " and ".join(map(sheet.label, columns)) or "no column"
    if not columns:
        return Clock(np.arange(len(sheet.lines), dtype=float))
    keep, last = sheet.request.keep_order, columns[-1]
    keys = {c: sheet.columns[c] if keep else _keys(sheet, c, columns) for c in columns}
    for column, key in keys.items():
        sheet.refuse(pd.isna(key), column, "means that the time is missing: fill it in")
    if (kinds := "".join(x.dtype.kind for x in keys.values())) in ("M", "m", "Mm"):
        seconds = np.sum([pd.Index(x).as_unit("us").asi8 for x in keys.values()], 0) / 1e6
    elif len(keys) == 1 and not keep:
        seconds = keys[last].astype(float)
    else:  # only their order is known
        ranks = pd.DataFrame(keys).groupby(columns, sort=not keep).ngroup()
        return Clock(ranks.to_numpy(float), 1, last)
    stamped = kinds[-1] in "Mm" or seconds.min() > 1e9
    ticks = (x for x in (60, 1) if stamped and np.all(np.rint(seconds / x) == seconds / x))
    return Clock(seconds, next(ticks, 0), last)


def in_order(sheet: Sheet, clock: Clock, series: Ints) -> tuple[Ints, Floats]:
    """The rows in time order, and their times. A series is one link's one channel."""
    keep, rows, seconds = sheet.request.keep_order, np.arange(len(series)), clock.seconds
    if not np.any((steps := np.diff(seconds)) < 0):
        return rows, seconds
    if keep and pd.Index(seconds * (series.max() + 1) + series).has_duplicates:
        return rows, np.r_[0.0, np.cumsum(steps != 0)]
    sheet.request.notes["Time"] += "; rows sorted by it"
    rows = rows[::-1] if np.sum(steps < 0) > 3 * np.sum(steps > 0) else rows  # newest first
    if not (keep or sheet.request.sort):
        _check_resets(sheet, clock, series, rows[np.argsort(series[rows], kind="stable")])
    order = rows[np.argsort(seconds[rows], kind="stable")]
    return order, seconds[order]


def _check_resets(sheet: Sheet, clock: Clock, series: Ints, rows: Ints) -> None:
    """Ask, or warn, where a series goes back in time, if that may be the clock's doing."""
    seconds, series = clock.seconds[rows], series[rows]
    steps = np.where(np.diff(series) == 0, np.diff(seconds), np.inf)
    back = np.flatnonzero(steps < 0) + 1
    # Summer time ends early on a Sunday, and repeats one hour.
    hours = seconds[back] // 3600
    autumn = np.isin(hours % 168, (73, 74, 75)) & (hours == seconds[back - 1] // 3600)
    tied = pd.Index(seconds).has_duplicates
    ask = (tied and not series.any()) or (autumn.all() and seconds.min() > 1e9)
    if not back.size or not (ask or len(back) <= len(seconds) / 8):
        return
    # Rows sorted by another column fill each other's gaps; a reset crowds a steady clock.
    run = np.cumsum(np.r_[0, steps < 0])[order := np.lexsort((seconds, series))]
    gaps, least = np.abs(np.diff(seconds[order])), np.abs(steps).min()
    restart = all(steps[back - 1] < -0.75 * np.ptp(seconds)) and not np.any(seconds % 1)
    steady = restart or tied or np.median(gaps) < 2 * least
    trouble = (
        f"{sheet.where(min(rows[back]), clock.column)} goes back, as when a clock is reset or "
        "summer time ends: add `--keep-order` if the rows are in the order measured, or `--sort`"
    )
    if ask or np.sum(gaps < 0.75 * least if steady else np.diff(run) != 0) > 3 * len(back):
        raise ValueError(f"{trouble} to sort them.")
    sheet.request.warn(f"Sorted the rows, but {trouble} if not.")


def _keys(sheet: Sheet, column: int, columns: list[int]) -> np.ndarray:
    if (values := sheet.columns[column]).dtype != object:
        return values
    first = next((str(x).strip() for x in values if not pd.isna(x)), "")
    if cells.number(first) is not None:
        return sheet.numbers(column)
    codes, distinct = pd.factorize(sheet.coded.get(column, values))
    texts = pd.Index([*map(str.strip, map(str, np.asarray(distinct)))], dtype=object)
    clock = bool(cells.CLOCK.fullmatch(first))
    found = [_clock(texts)] if clock else [_dates(texts, x) for x in _orders(texts, sheet)]
    one, *others = [x for x in found if not x.hasnans] or found[:1]
    fix = "correct it, delete the line, or add `--keep-order`"
    sheet.refuse(one.isna()[codes] & (codes >= 0), column, f"is not a time: {fix}")
    if others and np.any(one.argsort() != others[0].argsort()):
        fix = "add `--date-order dmy` or `--date-order mdy`"
        sheet.refuse((one != others[0])[codes], column, f"may be day or month first: {fix}")
    keys = one.take(codes, fill_value=pd.NaT).values
    if clock and len(columns) == 1:
        back = np.r_[False, np.diff(keys) < -np.timedelta64(12, "h")]
        sheet.refuse(back, column, "may be the next day: add `--keep-order`")
    return keys


def _orders(texts: pd.Index, sheet: Sheet) -> list[bool]:
    """The values of `dayfirst` that the dates allow."""
    starts = map(_DAY_AND_MONTH.match, {text[:7] for text in texts.values})
    pairs = np.array([found.groups() for found in starts if found], int)
    if sheet.request.date_order or not pairs.size:
        return [bool(pairs.size) and sheet.request.date_order == "dmy"]
    first, second = pairs.max(axis=0) > 12
    return [bool(first)] if first or second else [True, False]


def _dates(texts: pd.Index, dayfirst: bool) -> pd.DatetimeIndex:
    if _STAMP.match(texts[0]):  # as in a file's name: 2024-01-31_09.00.00
        texts = texts.str.replace(_STAMP, r"\1 \2:\3:\4", regex=True)
    if _DAY_AND_MONTH.match(texts[0]) and " " in texts[0]:
        # Days and clocks repeat, so they are read much faster apart.
        parts = ([x.partition(" ")[n] for x in texts.values] for n in (0, 2))
        (day, days), (time, clocks) = (pd.factorize(np.array(x, object)) for x in parts)
        dates = _dates(pd.Index(days), dayfirst)[day] + _clock(pd.Index(clocks))[time]
        if not dates.hasnans:
            return dates
    parse = partial(pd.to_datetime, errors="coerce", utc=True, cache=False)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on its own guesses
        spelling = guess_datetime_format(texts[0], dayfirst) or "%Y-%m-%d"
        dates = parse(texts, format="ISO8601" if spelling[:8] == "%Y-%m-%d" else spelling)
        if dates.hasnans:  # some are spelt in another way, and are read one by one
            odd = dates.isna() & texts.str.match(cells.DATE)
            for part, day in (odd & texts.str.match(r"\d{4}"), False), (odd, dayfirst):
                rest = parse(texts.where(part & dates.isna()), format="mixed", dayfirst=day)
                dates = dates.as_unit("us").where(dates.notna(), rest.as_unit("us"))
    return dates.tz_localize(None)


def _clock(texts: pd.Index) -> pd.TimedeltaIndex:
    """Times of day, or hours and minutes since the start."""
    seconds = np.full(len(texts), np.nan)
    for n, found in enumerate(map(cells.CLOCK.fullmatch, texts.values)):
        if found:
            hours, minutes, whole, fraction, half = found.groups("0")
            hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half in "pP")
            seconds[n] = 3600 * hour + 60 * int(minutes) + float(f"{whole}.{fraction}")
    return pd.TimedeltaIndex((seconds * 1e6).round().astype("m8[us]"))
