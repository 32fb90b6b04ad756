"""A file's cells as columns, with the line that each row came from."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pandas as pd

from . import cells, source
from .cells import Floats, Ints, Mask
from .layout import Layout, find
from .options import Column, Request, flag


@dataclass
class Sheet:
    """Columns of numbers, or of mixed cells. An empty cell is NaN."""

    columns: list[np.ndarray]
    lines: Ints
    layout: Layout
    request: Request
    coded: dict[int, Any]  # some columns again, as categories, which sort much faster
    cut: bool = False  # whether a capture's last line was unfinished, and is left out

    def name(self, column: int) -> str:
        return self.layout.names[column] if self.layout.names else ""

    def label(self, column: int) -> str:
        name = self.name(column)
        return f"column {column + 1}" + (f" ({cells.quote(name)})" if name else "")

    def where(self, row: int, column: int) -> str:
        unit = "line" if self.layout.width else "row"
        return f"{unit} {self.lines[row]}, {self.label(column)}"

    def refuse(self, rows: Mask, column: int, trouble: str) -> None:
        """Name the first of these rows, if there is any, and quote its cell."""
        if rows.any():
            cell = cells.quote(self.columns[column][row := int(rows.argmax())])
            raise ValueError(f"{self.where(row, column)}: {cell} {trouble}.") from None

    def keep(self, rows: Mask) -> None:
        if not rows.any():
            raise ValueError("it has no whole row of data: measure for longer.")
        if not rows.all():
            self.columns, self.lines = [x[rows] for x in self.columns], self.lines[rows]
            self.coded = {}

    def find(self, option: str, wanted: Column) -> int:
        """The column with this name, in any letter case, or else with this number."""
        names, count = [*map(cells.plain, self.layout.names)], len(self.columns)
        if isinstance(wanted, str) and cells.plain(wanted) in names:
            return names.index(cells.plain(wanted))
        if str(wanted).isdecimal() and 1 <= int(wanted) <= count:
            return int(wanted) - 1
        raise ValueError(f"{flag(option, wanted)} is no column: give 1 to {count}.")

    def numbers(self, column: int) -> Floats:
        """The column's values, with NaN for missing ones. Text is refused."""
        if (values := self.columns[column]).dtype != object:
            return values.astype(float, copy=False)
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        parsed = np.empty(len(distinct))
        for code, cell in enumerate(distinct):
            try:
                parsed[code] = cell if type(cell) is float else self._number(cell, column)
            except ValueError as error:
                self.refuse(codes == code, column, str(error))
        return parsed[codes]

    def take(self, columns: Sequence[int], rows: Ints | slice = slice(None)) -> Floats:
        """Move columns of numbers out into one array, so that memory holds them once."""
        values = np.empty((len(columns), len(self.lines)))
        for n, column in enumerate(columns):
            values[n], self.columns[column] = self.numbers(column)[rows], np.empty(0)
        return values.T

    def _number(self, cell: object, column: int) -> float:
        bare = str(cell).strip().removesuffix("%").strip()
        if (value := cells.number(bare)) is None:
            other = "" if self.layout.sweeps else f", or add `--ignore {column + 1}`"
            raise ValueError(f"is not a number: correct it or delete the line{other}")
        if "%" in str(cell) and not self.request.scaled:
            raise ValueError("is in percent: add `--range 0 100 --better higher`")
        if self.layout.decimal in bare or not cells.GROUPED.fullmatch(bare):
            return value
        if not self.request.decimal:
            raise ValueError("may be thousands: add `--decimal comma` or `--decimal point`")
        return float(re.sub("[.,]", "", bare))


def read(data: bytes, request: Request) -> Sheet:
    if data.startswith(b"\x93NUMPY"):
        x = source.array(data).T  # turned a block at a time, which suits the cache
        columns = [*np.concatenate(np.array_split(x, 256, 1), 1, out=np.empty(x.shape))]
        return Sheet(columns, np.arange(len(columns[0])) + 1, Layout(), request, {})
    layout = find(text := source.text(data, request), request)
    count, fields, tail = _survey(text, layout)
    count -= (cut := layout.sweeps and _is_cut(tail, layout))
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                layout.body(text),
                sep=layout.separator,
                decimal="." if layout.decimal == layout.separator else layout.decimal,
                names=range(fields),
                nrows=count,
                dtype=dict.fromkeys(layout.repeating, "category"),
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
            )
    except (pd.errors.ParserError, OverflowError):
        frame = pd.DataFrame()
    if len(frame) < count:
        lines = enumerate(layout.body(text), layout.skip + 1)
        line = next((n for n, x in lines if x.count('"') % 2), layout.skip + 1)
        raise ValueError(f"line {line} opens a quotation mark: close it on the same line.")
    columns = [values.to_numpy() for _, values in frame.items()]
    coded = {c: frame[c].array for c in layout.repeating}
    sheet = Sheet(columns, np.arange(count) + layout.skip + 1, layout, request, coded, cut)
    filled = np.zeros(count, bool)
    for values in sorted(columns, key=lambda x: x.dtype == object):  # text is slow
        filled[~filled] = ~cells.empty(values[~filled])
    while len(columns) > layout.width and not layout.sweeps:
        if not (blank := cells.empty(columns.pop())).all():
            where = f"line {sheet.lines[blank.argmin()]}, column {layout.width + 1}"
            raise ValueError(f"{where} is past the table's edge: remove the extra fields.")
    sheet.keep(filled)
    return sheet


def _survey(text: IO[str], layout: Layout) -> tuple[int, int, list[str]]:
    """The number of lines of data, the most fields in one, and the last few."""
    count, fields, body, last = 0, layout.width, layout.body(text), ""
    others = bytes(set(range(256)) - {ord(layout.separator), ord("\n")})
    while block := (body.read(1 << 20) + body.readline()).rstrip("\0"):
        if (at := block.find("\0")) >= 0:
            line = layout.skip + count + block.count("\n", 0, at) + 1
            raise ValueError(f"line {line} holds zero bytes, so it is damaged: delete it.")
        last = re.sub(" +", " ", block) if layout.separator == " " else block
        marks = last.encode().translate(None, others)
        count += marks.count(b"\n") + (not block.endswith("\n"))
        if layout.separator.encode() * fields in marks:
            fields = 1 + max(map(len, marks.split(b"\n")))
    source.check_size(count, fields - 1)
    return count, fields, last.rsplit("\n", 20)[-20:]


def _is_cut(tail: list[str], layout: Layout) -> bool:
    """Whether a capture stops before a line's first power, or inside a number."""
    rows = [line.split(layout.separator) for line in tail]
    last = [cell.strip() for cell in rows[-1] if cell.strip()]
    if len(last) < 7 or (value := cells.number(last[-1])) is None or last[-1] == "-":
        return bool(last)
    powers = [cell.strip() for row in rows for cell in row[6:] if re.search(r"\d", cell)]
    digits = [len(cell.partition(layout.decimal)[2]) for cell in powers]
    return math.isfinite(value) and digits[-1] < min(digits[:-1], default=0)
