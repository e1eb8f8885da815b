"""The text of a file, in pieces of bounded size, and the lines that say something."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from nimcore.base.text import normalised, quoted
from nimcore.errors import BadInput, NimcoreError, TooLarge

File: TypeAlias = str | os.PathLike[str]

# This is room for some twenty million lines of a b-file.
MAX_FILE_BYTES = 1 << 28
# A piece of text has about this many characters.
_PIECE = 1 << 18
# A line that cannot be cut between two numbers may have this many characters.
_LONGEST_LINE = 1 << 22
_MOST_LINES_IN_A_CELL = 100

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
# The encoding is told from this many bytes at the start of the file.
_SAMPLE = 1 << 20
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
# A spreadsheet's #N/A or #REF! is a spoilt cell, and PARI's `%1 = ` a result, not a comment.
_COMMENT = re.compile(r"""(?:^["']?|\s)#(?!N/A|NAME\?|[A-Z/0]+!).*|^(?:%(?![0-9]+ = )|//|```).*""")
# This matches an empty row, a rule across a table, or the line in which Excel names the delimiter.
_BLANK = re.compile(r"""[\s,;|"]*|[\s|:+=-]{3,}|"?sep=."?""")
_MARKDOWN_RULE = re.compile(r"[ :-]*\|[ :|]*-[ :|-]*")
_QUOTED_CELL = re.compile(r'(?m)(?:^|(?<=[,;\t]))"(?:[^"]++|"")*+"(?=[,;\t\r]|$)')
_LATER_CELL = re.compile(r"[,;\t ]++[^\r\n]")
_BREAK = re.compile(r"(?<!\r)\r*\n|\r")
# This character stands for a line break within a quoted cell.
_INNER_BREAK = "\v"


class Line(NamedTuple):
    """A line of a file, or a piece of its text with the number of the piece's first line."""

    file: str
    number: int
    text: str
    follows_gap: bool = False  # A blank line or a comment stands just above.
    heads_table: bool = False  # A Markdown table starts here, with this line as its header.

    def error(self, problem: object) -> BadInput:
        return BadInput(f"{self.file}, line {self.number}: {problem}")


def file_name(file: File) -> str:
    return "stdin" if file == "-" else os.fspath(file)


def whole_text(file: File) -> Line:
    """The text of `file`, or of stdin if it is `-`, as one piece."""
    text = "".join(piece.text for piece in text_pieces(file))
    return Line(file_name(file), 1, text)


def text_pieces(file: File, is_limited: bool = True) -> Iterator[Line]:
    """The text in one or more pieces of whole lines. A very long list is cut between numbers.

    A caller that keeps no piece may lift the limit on the file's size.
    """
    with _opened(file, is_limited) as stream:
        name, number, carried = file_name(file), 1, ""
        while True:
            text, carried = _piece(stream, carried)
            text = text.rstrip("\0")  # Some programs pad a file to a whole block.
            if "\0" in text:
                raise _not_text(name)
            if len(text) > _LONGEST_LINE:
                raise TooLarge(
                    f"{name} has a line of over {_LONGEST_LINE:,} characters. Break it up."
                )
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
    if text.count('"') % 2:  # A quoted cell is still open, so read on to its end.
        for line in islice(iter(lambda: stream.readline(_PIECE), ""), _MOST_LINES_IN_A_CELL):
            text += line
            if line.count('"') % 2 or len(text) > _LONGEST_LINE // 2:
                break
    return text, ""


@contextmanager
def _opened(file: File, is_limited: bool) -> Iterator[io.TextIOWrapper]:
    from chardet import detect

    if not isinstance(file, str | os.PathLike):
        raise BadInput(f"{quoted(file)} is no path. Name a file.")
    name = file_name(file)
    with ExitStack() as closing:
        with reading(name):
            if file == "-":
                source = sys.stdin.buffer
            else:
                source = closing.enter_context(Path(file).expanduser().open("rb"))
                if is_limited:
                    _check_size(name, os.fstat(source.fileno()).st_size)
        raw = io.BufferedReader(_CountedBytes(source, name, is_limited), _SAMPLE)
        encoding = detect(raw.peek(), include_encodings=_ENCODINGS, max_bytes=_SAMPLE)["encoding"]
        if encoding is None:
            raise _not_text(name)
        yield io.TextIOWrapper(raw, encoding, errors="replace", newline="")


class _CountedBytes(io.RawIOBase):
    """The bytes of a file or a pipe. They are counted, because a pipe does not tell its size."""

    def __init__(self, source: BinaryIO, name: str, is_limited: bool) -> None:
        self._source, self._name, self._is_limited, self._count = source, name, is_limited, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with reading(self._name):
            data = self._source.read(len(buffer))
        self._count += len(data)
        if self._is_limited:
            _check_size(self._name, self._count)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def reading(name: object, remedy: str = "Check the name.") -> Iterator[None]:
    """Turn a failure to read the file called `name` into an error that names the cause."""
    try:
        yield
    except NimcoreError:
        raise
    except (OSError, EOFError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise BadInput(f"Could not read {name}: {cause}.", remedy) from error


def _check_size(name: str, count: int) -> None:
    if count > MAX_FILE_BYTES:
        raise TooLarge(
            f"{name} has more than {MAX_FILE_BYTES:,} bytes, the most that nimcore "
            "reads as text. Split it into parts."
        )


def _not_text(name: str) -> BadInput:
    return BadInput(
        f"{name} is not text, or too short to tell its encoding. "
        "Save it as CSV or as plain text, in UTF-8."
    )


def lines_of(piece: Line) -> Iterator[Line]:
    """The lines of `piece`, without comments, blank rows and rules.

    A row whose quoted cell has line breaks counts as one line.
    """
    text = _QUOTED_CELL.sub(_one_line, piece.text) if '"' in piece.text else piece.text
    following, follows_gap = piece.number, True
    for line, below in pairwise([*_BREAK.split(text), ""]):
        number, following = following, following + 1 + line.count(_INNER_BREAK)
        if "#" in line or not line[:1].isdigit():
            line = _COMMENT.sub("", line.lstrip(" "))
            if _BLANK.fullmatch(line):
                follows_gap = not _MARKDOWN_RULE.fullmatch(line)
                continue
        heads_table = follows_gap and _MARKDOWN_RULE.fullmatch(below) is not None
        yield Line(piece.file, number, line.rstrip(" "), follows_gap, heads_table)
        follows_gap = False


def _one_line(cell: re.Match[str]) -> str:
    """Mask a quoted cell's line breaks, and any `#` that would make a comment of later cells."""
    text = _BREAK.sub(_INNER_BREAK, cell[0])
    is_last = not _LATER_CELL.match(cell.string, cell.end())
    return text if is_last else re.sub(r"(?<=\s)#", "_#", text)
