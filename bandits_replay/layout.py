"""Find the separator, the decimal mark, the header and the first row of data."""

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import IO, NamedTuple

import numpy as np

from . import cells, source
from .options import Request

Row = list[str]

# In order of trust: a file of semicolons has commas too, and any file has spaces.
_SEPARATORS = {"\t": r"[^,;]\t", ";": ";", "|": r"\|", ",": ",", " ": r"\d +[-+.\d]"}
_UNIT = re.compile(r"[(\[].*[)\]]|%|[mµu]?s|dbm?|[kmg]?hz|utc|ratio|units?|", re.I)
# A byte-order mark; the "# " that numpy writes before a header; a k7 file's line of JSON.
_PREFIX = re.compile(r'^\ufeff?(# +(?=\w)|"?\{\s*".*)?')


class Layout(NamedTuple):
    separator: str = ","
    decimal: str = "."
    skip: int = 0  # lines above the data
    width: int = 0  # columns of data, or 0 for an array
    names: Sequence[str] = ()
    sweeps: bool = False
    centred: bool = False  # whether a capture's numbers are spelt as soapy_power's are
    repeating: Sequence[int] = ()  # the columns of a few words or times, many times over

    def body(self, text: IO[str]) -> IO[str]:
        """`text`, at its first line of data."""
        text.seek(0)
        list(islice(text, self.skip))
        return text


def find(text: IO[str], request: Request) -> Layout:
    above = request.header or 0
    lines = [*text.readlines(200_000), *islice(text, above + 4)][: above + 200]
    if any("# frequency [Hz] power spectral density" in line for line in lines):
        raise ValueError("rtl_power_fftw's format is not read: capture in rtl_power's.")
    separator, rows = _split([_PREFIX.sub("", line.rstrip("\0")) for line in lines])
    below = {n: row for n, row in rows.items() if n > above}
    # A row of data holds a number, and most such rows have the same length.
    lengths = Counter(len(row) for row in reversed(below.values()) if _numbers(row))
    if not lengths:
        raise ValueError("it has no rows of numbers: give a table or a capture of sweeps.")
    width = max(lengths, key=lambda n: (n > 1, lengths[n], n))
    if sweeps := 2 * sum(map(_is_sweep, below.values())) > sum(lengths.values()):
        header, skip = 0, next(n for n, row in below.items() if _is_sweep(row)) - 1
    else:
        header, skip = _header(rows, width, request.header)
    head = [row for n, row in rows.items() if n > skip]
    decimal = _mark([*chain(*head)], separator, request.decimal)
    request.notes["Text"] = f"separator {separator!r}, decimal {decimal!r}"
    request.notes["Header"] = f"{header or 'none'}; the data starts at line {skip + 1}"
    centred = sweeps and bool(re.fullmatch(r"[\d:]+ \d+[.,]\d+", " ".join(head[0][1:3])))
    wordy = [(c, x) for c, x in enumerate(zip(*head)) if x[0] and not _numbers(x[:1])]
    few = [c for c, x in wordy if 4 * len({*x}) < len(x) and not _numbers(x)]
    width = len(names := rows.get(header, [])) or width
    return Layout(separator, decimal, skip, width, names, sweeps, centred, few)


def _split(lines: list[str]) -> tuple[str, dict[int, Row]]:
    """The separator; and each row, by its last line, with no empty cells at its end."""
    tail = [re.sub(r"\[[\d;]*\]", "0", line) for line in lines[-50:]]  # k7's [11;12]
    found = {s: sum(bool(re.search(x, y)) for y in tail) for s, x in _SEPARATORS.items()}
    separator = next((s for s, n in found.items() if 2 * n > max(found.values())), ",")
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), {}
    try:
        for row in reader:
            end = max((n + 1 for n, cell in enumerate(row) if cell.strip()), default=0)
            source.check_size(1, end)
            rows[reader.line_num] = [cell.strip() for cell in row[:end]]
    except csv.Error:
        raise ValueError(f"line {reader.line_num} is in a huge field: cut it.") from None
    return separator, {n: row for n, row in rows.items() if row}


def _numbers(row: Sequence[str]) -> list[float]:
    values = (cells.number(cell.removesuffix("%")) for cell in row)
    return [x for x in values if x is not None and not math.isnan(x)]


def _words(row: Row) -> Row:
    return [cell for cell in row if cells.number(cell) is None and not cells.is_time(cell)]


def _is_sweep(row: Row) -> bool:
    """date, time, hz_low, hz_high, hz_step, samples, dB…"""
    if len(row) < 7 or len(hertz := _numbers(row[2:5])) < 3:
        return False
    low, high, step = hertz
    # A spreadsheet may have turned the date and time into numbers.
    fits = abs(high - low - step * (len(row) - 6)) < 4 * step < low and low > 1e5
    return high > 1000 and 0 < step < 2 * (high - low) and (cells.is_time(row[1]) or fits)


def _mark(body: Row, separator: str, given: str | None) -> str:
    """The decimal mark. Without semicolons, commas as in 1,234 prove nothing."""
    commas = [cell for cell in body if "," in cell and _numbers([cell])]
    sure = separator == ";" or not all(map(cells.GROUPED.fullmatch, commas))
    points = sum("." in cell and bool(_numbers([cell])) for cell in body) if commas else 0
    return "," if given == "comma" or (not given and sure and len(commas) > points) else "."


def _header(rows: dict[int, Row], width: int, header: int | None) -> tuple[int, int]:
    """The header's line, or 0; and the number of lines above the data."""
    if header and header not in rows:
        raise ValueError(f"line {header} is empty: give the line that names the columns.")
    if not header:
        counts = [len(_numbers(row)) for row in rows.values() if len(row) == width]
        typical = np.median([count for count in counts if count])
        start = next(n for n, row in rows.items() if _is_data(row, width, typical))
        if header == 0 or not (header := _find_header(rows, start, width)):
            return 0, start - 1
    under, row = next(((n, row) for n, row in rows.items() if n > header), (header, []))
    # A row of dashes is not one of units unless its time is blank: it may be missing values.
    units = all(_UNIT.fullmatch(cell) or (cell == "-" and not row[0]) for cell in row)
    return header, under if units else header


def _is_data(row: Row, width: int, typical: float) -> bool:
    """Lean towards yes: a bad row is then refused, where a title would be skipped."""
    numbers = _numbers(row)
    if len(row) != width:
        alike = len(numbers) >= typical and (len(row) > width or cells.is_time(row[0]))
        return len(row) > 1 and bool(numbers) and (alike or not _words(row))
    return 2 * len(numbers) >= typical or any(0 < x < 1 for x in numbers)


def _find_header(rows: dict[int, Row], start: int, width: int) -> int:
    def merit(line: int) -> tuple[int, bool, int]:
        timed = any(cells.suggests(name, "time", "channel") for name in rows[line])
        return min(len(set(_words(rows[line]))), width - 1), timed, line

    named = [n for n, x in rows.items() if n < start and len(x) >= width and _words(x)]
    first, rest = rows[start], [row for n, row in rows.items() if n > start]
    if (numbered := _is_numbered(first, rest, alone=not named)) is None:
        ways = f"`--header {start}` if it names the columns, or `--header 0`"
        raise ValueError(f"line {start} could be channel numbers or data: add {ways}.")
    if numbered or named:
        return start if numbered else max(named, key=merit)
    if (count := len(rows.get(start - 1, ()))) > 1:
        ways = f"give {len(first)}, or add `--header 0` if it is a title"
        raise ValueError(f"line {start - 1} has {count} names: {ways}.")
    return 0


def _is_numbered(row: Row, rest: list[Row], alone: bool) -> bool | None:
    """Whether `row` names its channels by number or frequency. None if it is unclear."""
    labels = np.array(_numbers(row))
    odd = len(set(labels)) < len(labels) or any(map(cells.is_time, row)) or any(labels < 0)
    if odd or not rest or not (all(labels == labels.round()) or all(labels > 1)):
        return False
    if others := [(n, cell) for n, cell in enumerate(row) if not _numbers([cell])]:
        return all(  # as in "time,11,12", or ",0,1" from pandas
            (cell or (n == 0 and alone))
            and (cells.suggests(cell, "time", "index") or cell in _words(row) and alone)
            and not any(_words(below[n : n + 1]) for below in rest[:3])
            for n, cell in others
        )
    values = np.array([x for below in rest for x in _numbers(below)])
    if not alone or not values.size or len(row) < 2:
        return False
    if values.max() <= 1 < labels.max() or values.max() <= 100 < labels.min():
        return True
    if row == ["0", "1"]:
        pointed = all("." in cell for below in rest for cell in below)
        return pointed if pointed or np.isin(values, (0, 1)).all() else None
    if all(np.diff(labels) == 1):
        return len(row) >= 4 or None
    return None if len(row) >= 3 and all(np.diff(labels) > 0) else False
