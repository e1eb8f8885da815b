"""Lines and cells of a text file, however an editor or a spreadsheet saved it."""

import codecs
import csv
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from nimcore.base.text import normalised, quoted
from nimcore.errors import BadInput, TooLarge

File: TypeAlias = str | os.PathLike[str]

# Some twenty million lines of a b-file, which take gigabytes once parsed.
MAX_FILE_BYTES = 1 << 28
_PIECE = 1 << 20

# UTF-32 comes first, since its mark starts like UTF-16's.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a"))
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
    text = raw.decode(_encoding(raw), "replace").rstrip("\0")
    if raw.startswith(_WORKBOOKS) or "\0" in text:
        raise BadInput(f"{file_name(file)} is not text. Save it as CSV or as plain text.")
    is_plain = text.isascii() and "\x1a" not in text
    return text if is_plain else normalised(text.translate(_INVISIBLE))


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


def _encoding(raw: bytes) -> str:
    for marks, encoding in _MARKS:
        if raw.startswith(marks):
            return encoding
    head = raw[:400]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if 2 * zeros.count(0) > len(zeros):
            return encoding
    try:
        raw.decode()
    except UnicodeDecodeError:
        return "cp1252"
    return "utf-8"
