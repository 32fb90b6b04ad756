"""Bytes from a path or a stream, within the size limits, as text or as an array."""

import gzip
import io
import os
import sys
import tokenize
import zlib
from typing import IO, Any

import chardet
import numpy as np

from .options import Request

Source = str | os.PathLike[str] | IO[Any]

MAX_BYTES, MAX_CELLS, MAX_ARMS = 500_000_000, 64_000_000, 100_000
_ENCODINGS = ["ascii", "cp1252", "utf-8", "utf-8-sig"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS:
        raise ValueError(f"it is over the limit of {MAX_CELLS:,} cells: read a part of it.")
    if columns > MAX_ARMS + 7:
        raise ValueError(f"it has {columns:,} columns: give at most {MAX_ARMS:,} channels.")


def load(path: Source, request: Request) -> bytes:
    if path == "-":
        path = sys.stdin.buffer if sys.stdin else io.BytesIO()
    if isinstance(path, str | os.PathLike):
        with open(os.path.expanduser(path), "rb") as file:
            return load(file, request)
    if not hasattr(path, "read"):
        raise ValueError("give a path or an open file, or use environments.Table(rewards).")
    if isinstance(data := path.read(MAX_BYTES + 1), str):
        data, request.encoding = data.encode(), "utf-8"
    if data.startswith(b"\x1f\x8b") and len(data) <= MAX_BYTES:
        data = _gunzip(data, request)
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is over {MAX_BYTES / 1e6:g} MB after unpacking: read a part.")
    return data


def _gunzip(data: bytes, request: Request) -> bytes:
    file, unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)), io.BytesIO()
    try:
        while unpacked.tell() <= MAX_BYTES and (chunk := file.read1(1 << 20)):
            unpacked.write(chunk)
    except EOFError:
        request.warn("The gzip stream is cut short: read its whole lines only.")
        unpacked.truncate(unpacked.getvalue().rfind(b"\n") + 1)
    except (gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"its gzip data is damaged ({error}): copy it again.") from None
    return unpacked.getvalue()


def text(data: bytes, request: Request) -> IO[str]:
    """Open `data` as text in which every line ends with a line feed."""
    # Past its start, ASCII holds no clues. Nor do the zeros that a power cut leaves.
    end = min(10_000 if data.isascii() else MAX_BYTES, len(data.rstrip(b"\0")) + 3)
    clues = data[: end - end % 4]
    found = chardet.detect(clues, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)
    if not (encoding := request.encoding or found["encoding"]):
        raise ValueError("it is binary: give CSV or .npy. Save a workbook as CSV first.")
    request.notes["Encoding"] = encoding
    return io.TextIOWrapper(io.BytesIO(data), encoding, errors="replace")


def array(data: bytes) -> np.ndarray:
    """The rounds × channels array in a .npy file."""
    try:
        x = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, SyntaxError, TypeError, MemoryError, tokenize.TokenError):
        raise ValueError("it is cut short, damaged or of objects: save it again.") from None
    if x.ndim != 2 or x.dtype.kind not in "biuf" or not x.size:
        raise ValueError(f"it is {x.dtype} of shape {x.shape}: save a table of numbers.")
    check_size(*x.shape)
    return x
