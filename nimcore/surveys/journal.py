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
from nimcore.surveys.rows import COLUMNS, Row

# The release that laid down this form of the file.
_FORMAT = "0.1.0"


class Journal:
    def __init__(self, folder: Folder, upto: int) -> None:
        self.path = folder.path / "surveys" / f"upto-{upto}.journal"
        # Rows of another format or bound fail the checksum too.
        self._seed = zlib.crc32(f"{_FORMAT} {COLUMNS} {upto}".encode())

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
                if checksum == self._checksum(text):
                    *figures, sample = json.loads(text)
                    if is_wanted(figures[0]):
                        record = dict(zip(COLUMNS, figures, strict=True))
                        rows[figures[0]] = Row(**record, sample=tuple(sample))
        return rows

    def add(self, rows: Iterable[Row]) -> None:
        """Keep `rows`, except failures, which the next survey tries again."""
        texts = [
            json.dumps([*row.record(COLUMNS).values(), row.sample], separators=(",", ":")).encode()
            for row in rows
            if not row.error
        ]
        # The line break comes first, to end whatever a killed writer left.
        lines = b"".join(b"\n%b %b" % (self._checksum(text), text) for text in texts)
        with reporting(f"write {self.path}"):
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(lines)

    def _checksum(self, text: bytes) -> bytes:
        return b"%08x" % zlib.crc32(text, self._seed)
