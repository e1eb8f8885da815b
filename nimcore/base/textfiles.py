"""Lines and cells of a text file, however an editor or a spreadsheet saved it."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from nimcore.base.text import normalised, quoted
from nimcore.errors import BadInput, TooLarge

File: TypeAlias = str | os.PathLike[str]

# Some twenty million lines of a b-file.
MAX_FILE_BYTES = 1 << 28
_READ = 1 << 20
# Characters in a piece of text, and in a line that cannot be cut between two numbers.
_PIECE, _LONGEST_LINE = 1 << 18, 1 << 22
_MOST_LINES_IN_A_CELL = 100

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# The detector needs a few characters to go on, so a shorter file is shown to it several times.
_LEAST_SAMPLE, _MOST_SAMPLE = 32, 1 << 25
_CONTROLS = bytes.maketrans(bytes(range(1, 32)), b" " * 31)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
# A spreadsheet's #N/A or #REF! is a spoilt cell, and PARI's `%1 = ` a result, not a comment.
_COMMENT = re.compile(r"""(?:^["']?|\s)#(?!N/A|NAME\?|[A-Z/0]+!).*|^(?:%(?![0-9]+ = )|//|```).*""")
_BLANK = re.compile(r"""[\s,;|"]*|[\s|:+=-]{3,}|"?sep=."?""")
_QUOTED_CELL = re.compile(r'(?m)(?:^|(?<=[,;\t]))"(?:[^"]++|"")*+"(?=[,;\t\r]|$)')
_LATER_CELL = re.compile(r"[,;\t ]++[^\r\n]")
_MARKDOWN = re.compile(
    r"\[(?P<link>.{1,999}?)\](?:\((?:[^()]|\([^()]*\))*+\)|\[[^\]]*\])"
    r"|([*_]{1,3})(?P<stressed>[^*_].{0,999}?)\2"
)
_BREAK = re.compile(r"(?<!\r)\r*\n|\r")
# Stands for a line break within a quoted cell.
_INNER_BREAK = "\v"


class Line(NamedTuple):
    """A line, or a piece of text and the line on which it starts."""

    file: str
    number: int
    text: str

    def error(self, problem: object) -> BadInput:
        return BadInput(f"{self.file}, line {self.number}: {problem}")


def file_name(file: File) -> str:
    return "stdin" if file == "-" else os.fspath(file)


def read_text(file: File) -> str:
    """The text of `file`, or of stdin if it is `-`."""
    return "".join(piece.text for piece in text_pieces(file))


def text_pieces(file: File) -> Iterator[Line]:
    """The text in one or more pieces of whole lines. A very long list is cut between numbers."""
    stream, name = _decoded(file), file_name(file)
    number, carried = 1, ""
    while True:
        text, carried = _piece(stream, carried)
        text = text.rstrip("\0")
        if "\0" in text:
            raise _not_text(file)
        if len(text) > _LONGEST_LINE:
            raise TooLarge(f"{name} has a line of over {_LONGEST_LINE:,} characters. Break it up.")
        is_plain = text.isascii() and "\x1a" not in text
        yield Line(name, number, text if is_plain else normalised(_INVISIBLE.sub("", text)))
        if not (carried := carried or stream.read(1)):
            return
        number += len(_BREAK.findall(text)) if "\r" in text else text.count("\n")


def _piece(stream: io.TextIOWrapper, carried: str) -> tuple[str, str]:
    """The next piece, and what was read past its end."""
    text = carried + stream.read(_PIECE)
    text += (end := stream.readline(_PIECE))
    if len(end) == _PIECE and end[-1] not in "\r\n":
        line = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
        if line.isdigit():
            return text, ""
        if "#" not in line and (cut := max(map(text.rfind, ",;\t ")) + 1) > len(text) - len(end):
            return text[:cut], text[cut:]
        return text + stream.readline(_LONGEST_LINE), ""
    if text.count('"') % 2:  # a quoted cell goes on
        for line in islice(iter(lambda: stream.readline(_PIECE), ""), _MOST_LINES_IN_A_CELL):
            text += line
            if line.count('"') % 2 or len(text) > _LONGEST_LINE // 2:
                break
    return text, ""


def _decoded(file: File) -> io.TextIOWrapper:
    from chardet import detect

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
    # Padding, a terminal's colours and the mark with which DOS ends a file tell no encoding.
    sample = raw[:_MOST_SAMPLE].partition(bytes(4))[0].translate(_CONTROLS)
    sample *= 1 + _LEAST_SAMPLE // (len(sample) + 1)
    encoding = detect(sample, include_encodings=_ENCODINGS, max_bytes=_MOST_SAMPLE)["encoding"]
    if encoding is None or raw.startswith(_WORKBOOKS):
        raise _not_text(file)
    return io.TextIOWrapper(io.BytesIO(raw), encoding, errors="replace", newline="")


def _not_text(file: File) -> BadInput:
    return BadInput(f"{file_name(file)} is not text. Save it as CSV or as plain text.")


def _opened(file: File) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if file == "-" else Path(file).expanduser().open("rb")


def _read(stream: BinaryIO) -> bytes | None:
    """None if there is too much. A file says so at once; a pipe is read to find out."""
    if stream.seekable():
        start = stream.tell()
        if stream.seek(0, os.SEEK_END) - start > MAX_FILE_BYTES:
            return None
        stream.seek(start)
    whole = io.BytesIO()
    while piece := stream.read(_READ):
        whole.write(piece)
        if whole.tell() > MAX_FILE_BYTES:
            return None
    return whole.getvalue()


def content_lines(file: File, text: str) -> Iterator[Line]:
    """The lines of `text` without comments, blank rows and rules."""
    return lines_of(Line(file_name(file), 1, text))


def lines_of(piece: Line) -> Iterator[Line]:
    """As `content_lines`. A row whose quoted cell has line breaks is one line."""
    file, following, text = piece
    for line in _BREAK.split(_QUOTED_CELL.sub(_one_line, text) if '"' in text else text):
        number, following = following, following + 1 + line.count(_INNER_BREAK)
        if "#" in line or not line[:1].isdigit():
            line = _COMMENT.sub("", line.lstrip(" "))
            if _BLANK.fullmatch(line):
                continue
        yield Line(file, number, line.rstrip(" "))


def _one_line(cell: re.Match[str]) -> str:
    """Within quotes a line break ends no row, and `#` hides no later cell."""
    text = _BREAK.sub(_INNER_BREAK, cell[0])
    is_last = not _LATER_CELL.match(cell.string, cell.end())
    return text if is_last else re.sub(r"(?<=\s)#", "_#", text)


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
    """`cell` without a spreadsheet's quotes, and without Markdown's link or emphasis."""
    cell = cell.strip().removeprefix("=")
    while not cell.isdigit() and (marked := _MARKDOWN.fullmatch(cell)):
        cell = marked["link"] or marked["stressed"]
    return cell.strip("\"'`\u2018\u2019\u201c\u201d").strip()


def column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", cell.lower()).strip(" :*")
