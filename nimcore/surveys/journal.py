"""The rows that surveys to one bound have finished, kept so that a survey can go on.

Rows are only ever appended, each on a line with its checksum. A line that a kill or a full disk
cut short fails the check, and its game is computed again.
"""

import json
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress

from nimcore.base.atomic import reporting
from nimcore.storage.folder import Folder
from nimcore.surveys.rows import COLUMNS, QUOTIENT_COLUMNS, Row

# The release that laid down this form of the file.
_FORMAT = "0.1.0"
_WITH_QUOTIENT = (*COLUMNS, *QUOTIENT_COLUMNS)


class Journal:
    def __init__(self, folder: Folder, upto: int) -> None:
        self.path = folder.path / "surveys" / f"upto-{upto}.journal"
        # Rows of another format, other columns or another bound fail the checksum too.
        self._seeds = {
            columns: zlib.crc32(f"{_FORMAT} {columns} {upto}".encode())
            for columns in (COLUMNS, _WITH_QUOTIENT)
        }

    def read(self, is_wanted: Callable[[str], bool]) -> dict[str, Row]:
        """The finished rows, by spec."""
        rows = {}
        with (
            reporting(f"read {self.path}"),
            suppress(FileNotFoundError),
            self.path.open("rb") as file,
        ):
            for line in file:
                checksum, _, text = line.rstrip().partition(b" ")
                for columns, seed in self._seeds.items():
                    if checksum != _checksum(text, seed):
                        continue
                    *figures, sample = json.loads(text)
                    if is_wanted(figures[0]):
                        record = dict(zip(columns, figures, strict=True))
                        rows[figures[0]] = Row(**record, sample=tuple(sample))
        return rows

    def add(self, rows: Iterable[Row]) -> None:
        """Keep `rows`, except failures, which the next survey tries again."""
        lines = b"".join(self._line(row) for row in rows if not row.error)
        with reporting(f"write {self.path}"):
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(lines)

    def _line(self, row: Row) -> bytes:
        columns = _WITH_QUOTIENT if row.order else COLUMNS
        figures = [*row.record(columns).values(), row.sample]
        text = json.dumps(figures, separators=(",", ":")).encode()
        # The line break comes first, to end whatever a killed writer left.
        return b"\n%b %b" % (_checksum(text, self._seeds[columns]), text)


def _checksum(text: bytes, seed: int) -> bytes:
    return b"%08x" % zlib.crc32(text, seed)
