"""Which columns are *stamps*: times or indices, which order the rows and are no channels."""

import re
from typing import NamedTuple

import numpy as np

from . import cells, counters
from .cells import Floats
from .sheet import Sheet

_MANY_STEPS = 7  # a channel is most unlikely to go one way so often by chance


def is_dated(sheet: Sheet, column: int) -> bool:
    """Whether a column holds dates or times of day."""
    sample = sheet.columns[column][: cells.SAMPLE]
    return sheet.is_text(column) and sum(map(cells.is_time, sample)) > len(sample) / 2


def is_suggested(sheet: Sheet, column: int) -> bool:
    """Whether a column's name, or its dates, suggest a stamp."""
    return bool(sheet.named([column], "time", "index")) or is_dated(sheet, column)


def sort_key(sheet: Sheet, stamps: list[int]) -> list[int]:
    """The one stamp to sort by, or a date and a clock. A time is preferred to an index."""
    given = sheet.request.time_column
    if given == "none":
        return []
    if given:
        return [sheet.find("time_column", given)]

    def first_cell(column: int) -> str:
        return str(sheet.columns[column][0]).strip()

    dated = [column for column in stamps if is_dated(sheet, column)]
    clocks = [column for column in dated if cells.CLOCK.fullmatch(first_cell(column))]
    dates = [column for column in dated if column not in clocks]
    named_times = [column for column in sheet.named(stamps, "time") if column not in dated]
    if clocks:
        days = dates or named_times  # which may be numbers
        return days[:1] + clocks[:1]
    if dates:
        has_clock = ":" in first_cell(dates[0])
        hours = [] if has_clock else named_times
        return dates[:1] + hours[:1]
    named_indices = [column for column in stamps if sheet.name(column)]
    return (named_times or named_indices or stamps)[:1]


def misnamed(sheet: Sheet, stamps: list[int], channels: list[int]) -> list[int]:
    """The channels of a wide table that are only named like stamps, as N or T may be."""
    return [
        column
        for column in stamps
        if not is_dated(sheet, column)
        and not sheet.named([column], "plain time")
        and _is_channel(sheet, column, channels)
    ]


class _Signs(NamedTuple):
    """What a column's numbers and its neighbours say of it."""

    never_turns: bool
    is_regular: bool  # it runs one way, or is evenly spread
    counts_evenly: bool  # it is evenly spread, in whole numbers
    is_off_the_scale: bool
    is_far_off: bool
    is_beside_numbered: bool  # channels, such as ch11 and ch12


def _signs(sheet: Sheet, values: Floats, channels: list[int]) -> _Signs:
    highest_channel = _highest(sheet, channels)
    is_evenly_spread = _is_evenly_spread(values)
    return _Signs(
        never_turns=_never_turns(values),
        is_regular=is_evenly_spread or _runs_one_way(values),
        counts_evenly=is_evenly_spread and not cells.has_fractions(values),
        is_off_the_scale=_is_off_the_scale(values, highest_channel),
        is_far_off=_no_channel_could_hold(values, highest_channel),
        is_beside_numbered=_are_numbered(sheet, channels),
    )


def _is_channel(sheet: Sheet, column: int, channels: list[int]) -> bool:
    """Hold a stamp's name against its numbers. Where they settle nothing, ask or warn."""
    values = cells.numbers_among(sheet.columns[column])
    if not values.size:
        return False
    signs = _signs(sheet, values, channels)
    if _is_plainly_stamp(sheet.name(column), values, signs):
        return False

    # N and I are the likeliest names of channels, so they must hold what an index does.
    is_n_or_i = cells.plain(sheet.name(column)) in ("n", "i")
    looks_like_time = signs.is_beside_numbered and signs.never_turns
    if is_n_or_i and not (_could_be_index(values, signs) or looks_like_time):
        if _runs_one_way(values):
            _warn_read_as_channel(sheet, column)
        return True

    if signs.counts_evenly or signs.is_far_off:
        return False
    if sheet.request.time_column != "none":
        return _settle_doubt(sheet, column, values, signs)
    if signs.is_regular or (signs.never_turns and len(values) > 2):
        _warn_read_as_channel(sheet, column)
    return True


def _is_plainly_stamp(name: str, values: Floats, signs: _Signs) -> bool:
    """Whether a column's order, scale and neighbours bear out its name."""
    if signs.is_off_the_scale and (signs.is_regular or signs.never_turns):
        return True
    # Beside ch11 and ch12, a column with no number in its name is the odd one out.
    if signs.is_beside_numbered:
        return signs.is_off_the_scale or signs.is_regular
    # A channel may be N or NO, but is seldom named by a whole word such as "seconds".
    is_word = len(name) > 2
    is_long_count = signs.counts_evenly and len(values) > _MANY_STEPS
    return is_long_count or (is_word and signs.is_regular)


def _settle_doubt(sheet: Sheet, column: int, values: Floats, signs: _Signs) -> bool:
    """Whether a column is a channel, when it could hold these numbers either way."""
    request = sheet.request
    label = sheet.label(column)
    is_named_index = bool(sheet.name(column) and sheet.named([column], "index"))
    is_fractional_index = is_named_index and cells.has_fractions(values)
    steps = np.diff(values)
    always_moves_on = np.all(steps > 0) or np.all(steps < 0)
    if signs.is_regular or (always_moves_on and not is_fractional_index):
        return False

    is_odd_one_out = signs.is_beside_numbered and not is_fractional_index
    if signs.never_turns or is_odd_one_out or signs.is_off_the_scale:
        request.warn(
            f"Took {label} for a time or an index: if it is a channel, add "
            "`--time-column none`."
        )
        return False
    if is_fractional_index:
        return True
    if request.time_column is None:
        raise ValueError(
            f"{label} is named like a time or an index, but does not run like one: add "
            f"`--time-column none` if it is a channel, `--time-column {column + 1}` to sort "
            f"by it, or `--ignore {column + 1}`."
        )
    _warn_read_as_channel(sheet, column)
    return True


def _warn_read_as_channel(sheet: Sheet, column: int) -> None:
    sheet.request.warn(
        f"Read {sheet.label(column)} as a channel: if it is none, add "
        f"`--ignore {column + 1}`."
    )


def _are_numbered(sheet: Sheet, channels: list[int]) -> bool:
    """Whether there are several channels, and each has a number in its name."""
    has_number = [bool(re.search(r"\d", sheet.name(channel))) for channel in channels]
    return len(channels) >= 2 and all(has_number)


def _could_be_index(values: Floats, signs: _Signs) -> bool:
    """Whether values are whole and not negative, and repeat only in a regular way."""
    if cells.has_fractions(values) or values.min() < 0:
        return False
    repeats = 1 < len(np.unique(values)) < len(values)
    return not repeats or signs.is_regular


def _never_turns(values: Floats) -> bool:
    steps = np.diff(values)
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def _runs_one_way(values: Floats) -> bool:
    """Whether many steps go one way for each that goes back, as when a clock is reset."""
    steps = np.diff(values)
    rises = int(np.sum(steps > 0))
    falls = int(np.sum(steps < 0))
    fewer, more = sorted([rises, falls])
    return more >= _MANY_STEPS * max(fewer, 1)


def _is_evenly_spread(values: Floats) -> bool:
    """Whether three or more evenly spaced numbers come about equally often."""
    distinct, counts = np.unique(values, return_counts=True)
    equally_often = bool(np.ptp(counts) <= 1)
    return len(distinct) >= 3 and equally_often and _are_equal(np.diff(distinct))


def _are_equal(gaps: Floats) -> bool:
    return np.allclose(gaps, gaps[0], rtol=1e-6, atol=0)


def _highest(sheet: Sheet, columns: list[int]) -> float:
    """The highest number in these columns, or ∞ if they have none."""
    highest = []
    for column in columns:
        values = sheet.columns[column]
        if sheet.is_text(column):
            values = cells.numbers_among(values)
        if not np.isnan(values).all():
            highest.append(np.nanmax(values))
    return max(highest, default=np.inf)


def _is_off_the_scale(values: Floats, highest_channel: float) -> bool:
    """Whether values lie above the channels' scale, be it decibels, ratios or another."""
    if highest_channel < 0:
        return values.min() >= 0
    if highest_channel <= 1:
        return values.max() > 1
    return values.max() > 10 * highest_channel or values.min() > cells.UNIX_TIME


def _no_channel_could_hold(values: Floats, highest_channel: float) -> bool:
    """Whether values are too far off the scale to be a loud channel's, or to hold a slip."""
    if highest_channel < 0:
        return values.min() >= 0
    if highest_channel <= 1:
        return bool(np.median(values) > 1)
    return values.min() > cells.UNIX_TIME


def unnamed(sheet: Sheet, columns: list[int]) -> list[int]:
    """The columns at a wide table's edges that are stamps by their numbers alone."""
    stems = [re.sub(r"[\d.]+", "0", sheet.name(column)) for column in columns]
    stamps: list[int] = []
    for place, (column, stem) in enumerate(zip(columns, stems)):
        is_at_edge = place in (0, 1, len(columns) - 1)
        if not is_at_edge or sheet.is_text(column):
            continue
        if stem and stems.count(stem) > 1:
            continue  # ch11 beside ch12 is a channel, whatever it holds
        others = [other for other in columns if other != column and other not in stamps]
        if _is_stamp(sheet, column, others):
            stamps.append(column)
    return stamps


def _is_stamp(sheet: Sheet, column: int, channels: list[int]) -> bool:
    values = sheet.numbers(column)
    if len(values) < 3 or not np.isfinite(values).all():
        return False
    gaps = np.diff(np.sort(values))
    is_even = gaps[0] > 0 and _are_equal(gaps)
    is_even_and_whole = is_even and not cells.has_fractions(values)
    never_turns = _never_turns(values)

    # A channel is most unlikely to be orderly in either of these ways by chance.
    moves = np.count_nonzero(np.diff(values))
    moves_on = never_turns and moves >= max(_MANY_STEPS, len(values) / 20)
    least_length = 4 if values[0] == 0 else 8
    is_long_and_even = is_even and len(values) >= least_length
    is_orderly = moves_on or is_long_and_even
    counts_in_ones = is_even_and_whole and gaps[0] == 1
    if counts_in_ones and (values.min() in (0, 1) or is_orderly):
        return True

    numeric = [channel for channel in channels if not sheet.is_text(channel)]
    highest = _highest(sheet, numeric)
    above_ratios = highest <= 1 < values.max()
    above_percentages = highest <= 100 < values.min()
    beside_decibels = highest < 0
    runs_like_time = (
        is_even_and_whole
        or is_orderly
        or values.min() > cells.UNIX_TIME
        or (beside_decibels and (is_even or never_turns))
    )
    if (above_ratios or above_percentages) and runs_like_time:
        return True

    if is_orderly and sheet.request.time_column is None:
        ways = f"`--time-column {column + 1}` if it is one, or `--time-column none`"
        question = f"{sheet.label(column)} changes as steadily as a time: add {ways}."
        trend = counters.trend([values, *map(sheet.numbers, numeric)])
        raise ValueError(
            f"{trend} If they are not totals, {question}" if trend else question
        )
    return False
