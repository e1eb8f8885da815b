"""Lines and cells of a text file, however an editor or a spreadsheet saved it."""

import csv
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from charset_normalizer import from_bytes

from nimcore.base.text import normalised, quoted
from nimcore.errors import BadInput, TooLarge

File: TypeAlias = str | os.PathLike[str]

# Some twenty million lines of a b-file, which take gigabytes once parsed.
MAX_FILE_BYTES = 1 << 28
_PIECE = 1 << 20

# Latin-1 takes any bytes, so a comment in another code page does no harm.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
# The decoder was made for prose, and by default rejects a table of numbers as too messy.
_ANY_MESS = 100
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
# A spreadsheet's #N/A or #REF! is a spoilt cell, not a comment.
_COMMENT = re.compile(r"""(?:^["']?|\s)#(?!N/A|NAME\?|[A-Z/0]+!).*|^(?:%|//|```).*""")
_BLANK = re.compile(r"""[\s,;|"]*|[\s|:+=-]{3,}|"?sep=."?""")


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def error(self, problem: object) -> BadInput:
        return BadInput(f"{self.file}, line {self.number}: {problem}")


def file_name(file: File) -> str:
    return "stdin" if file == "-" else os.fspath(file)


def read_text(file: File) -> str:
    """The text of `file`, or of stdin if it is `-`."""
    if not isinstance(file, str | os.PathLike):
        raise BadInput(f"{quoted(file)} is no path. Name a file.")
    try:
        with _opened(file) as stream:
            raw = _read(stream)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise BadInput(f"Could not read {file_name(file)}: {cause}. Check the name.") from error
    if raw is None:
        raise TooLarge(
            f"{file_name(file)} has more than {MAX_FILE_BYTES:,} bytes, the most that nimcore "
            "reads as text. Split it into parts."
        )
    readings = from_bytes(
        raw, steps=1, threshold=_ANY_MESS, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    text = str(readings.best()).rstrip("\0")
    if raw.startswith(_WORKBOOKS) or "\0" in text:
        raise BadInput(f"{file_name(file)} is not text. Save it as CSV or as plain text.")
    is_plain = text.isascii() and "\x1a" not in text
    return text if is_plain else normalised(_INVISIBLE.sub("", text))


def _opened(file: File) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if file == "-" else Path(file).expanduser().open("rb")


def _read(stream: BinaryIO) -> bytes | None:
    """None if there is too much. A file says so at once; a pipe is read to find out."""
    if stream.seekable():
        start = stream.tell()
        if stream.seek(0, os.SEEK_END) - start > MAX_FILE_BYTES:
            return None
        stream.seek(start)
    pieces: list[bytes] = []
    while piece := stream.read(_PIECE):
        pieces.append(piece)
        if len(pieces) * _PIECE > MAX_FILE_BYTES:
            return None
    return b"".join(pieces)


def content_lines(file: File, text: str) -> Iterator[Line]:
    """The lines of `text` without comments, blank rows and rules."""
    name = file_name(file)
    for number, line in enumerate(re.split(r"(?<!\r)\r*\n|\r", text), 1):
        if "#" in line or not line[:1].isdigit():
            line = _COMMENT.sub("", line.lstrip(" "))
            if _BLANK.fullmatch(line):
                continue
        yield Line(name, number, line.rstrip(" "))


def delimiter_of(text: str) -> str:
    """What parts a line's cells. A comma may be a decimal mark, so the others come first."""
    bare = re.sub('"[^"]*"', "", text) if '"' in text else text
    return next((mark for mark in "\t;|," if mark in bare), " ")


def cells(line: Line, delimiter: str) -> list[str]:
    """The line's cells, without padding and without the marks that keep a cell text."""
    text = line.text.strip() if delimiter == " " else line.text
    if '"' not in text:
        found = text.split(None if delimiter == " " else delimiter)
    else:
        try:
            found = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise line.error(f"{error}. Check its quotes.") from error
    return [unwrapped(cell) for cell in found]


def unwrapped(cell: str) -> str:
    return cell.strip().removeprefix("=").strip("\"'`\u2018\u2019\u201c\u201d").strip()


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", cell.lower()).strip(" :*")
