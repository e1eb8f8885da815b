"""Reading a file of games: a list of specs and patterns, or a table with a `game` column."""

import re
from contextlib import suppress

from nimcore.base.jobs import tell
from nimcore.base.text import quoted
from nimcore.base.textfiles import (
    File,
    Line,
    cells,
    column_name,
    content_lines,
    delimiter_of,
    file_name,
    read_text,
    unwrapped,
)
from nimcore.errors import BadInput
from nimcore.games import Game
from nimcore.surveys.patterns import expand

# Warnings about text that was passed over.
_MOST_NOTES = 5

_GAME_COLUMN = re.compile(r"(game |octal )?(game|spec|code|pattern)s?")
# What a code looks like, even after a slip or a spreadsheet.
_CODE_LIKE = re.compile(r"[0-9]?[.,][0-9?]\S*|[0-9]+e[-+]?[0-9]+", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*+\u2022] +(?:\[[ xX]\] +)?|[0-9]+[.)] +(?=[\[*`]))")
_EXPONENT = re.compile(r"[0-9],[0-9]+e[-+]?[0-9]+", re.IGNORECASE)


def read_games(file: File) -> list[Game]:
    lines = list(map(_without_bullet, content_lines(file, read_text(file))))
    games: list[Game] = []
    notes: list[BadInput] = []
    if header := _header(lines):
        at, column = header
        games = _from_table(lines[at], column, lines[at + 1 :], notes)
    for line in () if header else lines:
        try:
            games += _from_line(line, notes)
        except BadInput as error:
            if games or not _is_title(line):
                raise line.error(error) from None
            notes.append(line.error("taken as a title."))
    if not games:
        raise BadInput(f"{file_name(file)} names no game. Put a spec, such as 0.77, on each line.")
    for note in notes[:_MOST_NOTES]:
        tell(note)
    return games


def _without_bullet(line: Line) -> Line:
    """An item of a Markdown list. `4. ` may be a code, so a number counts only before a link."""
    return line._replace(text=_BULLET.sub("", line.text))


def _header(lines: list[Line]) -> tuple[int, int] | None:
    """The line that names a column of games, and that column, unless a game comes before it."""
    for at, line in enumerate(lines):
        if (column := _game_column(line)) is not None:
            return at, column
        with suppress(BadInput):
            _from_line(line, [])
            break
        if _CODE_LIKE.match(unwrapped(line.text)):
            break
    return None


def _game_column(line: Line) -> int | None:
    delimiter = delimiter_of(line.text)
    if _GAME_COLUMN.fullmatch(column_name(unwrapped(line.text))):
        return 0
    names = [column_name(cell) for cell in cells(line, delimiter)]
    if delimiter == " " and "  " not in line.text:  # words of a title, not aligned columns
        return None
    return next((at for at, name in enumerate(names) if _GAME_COLUMN.fullmatch(name)), None)


def _from_table(header: Line, column: int, lines: list[Line], notes: list[BadInput]) -> list[Game]:
    delimiter, games = delimiter_of(header.text), []
    width = len(cells(header, delimiter))
    is_list = _GAME_COLUMN.fullmatch(column_name(unwrapped(header.text)))
    for line in (line for line in lines if line.text != header.text):
        row = cells(line, delimiter)
        try:
            if is_list:
                games += _from_line(line, notes)
            elif delimiter == "," and any(row[width:]):
                raise BadInput("it has more cells than the header. Quote a spec that has commas.")
            elif len(row) <= column or not row[column]:
                raise BadInput("the cell for the game is empty. Fill it, or delete the row.")
            else:
                games += expand(row[column])
        except BadInput as error:
            raise line.error(error) from None
    return games


def _from_line(line: Line, notes: list[BadInput]) -> list[Game]:
    """A line is one spec, or several, or a spec and then notes."""
    text = line.text.strip(" \t,;|")
    delimiter = delimiter_of(text)
    try:
        if delimiter not in "\t;|":
            return expand(unwrapped(text))
    except BadInput:
        # The commas and spaces of a set are its own: `sub:1,3,x` is no `sub:1` with notes.
        if (":" in text and not text.startswith('"')) or _EXPONENT.fullmatch(text):
            raise
    first, *others = [cell for cell in cells(line._replace(text=text), delimiter) if cell] or [""]
    games = expand(first)
    first_count = len(games)
    for cell in others:
        try:
            games += expand(cell)
        except BadInput:
            if _CODE_LIKE.fullmatch(cell) or len(games) > first_count:
                raise
            notes.append(line.error(f"{quoted(cell)} is taken as a note."))
    return games


def _is_title(line: Line) -> bool:
    """Several words, so that a misspelt game on the first line is not passed over."""
    text = unwrapped(line.text.strip(" \t,;|"))
    is_spec_like = re.match(r"[0-9.,?]|[a-z-]+:\S|sub(sets)? *:", text, re.IGNORECASE)
    return not is_spec_like and len(text.split()) > 1
