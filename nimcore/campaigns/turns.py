"""One game's turn: here, straight into the store, or on a worker that has only what it is sent."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nimcore.base.jobs import Job
from nimcore.campaigns.rows import HuntRow
from nimcore.campaigns.schedule import Turn
from nimcore.engine.limits import reporting_memory
from nimcore.hunts.running import finished_hunt, hunt_stored, hunter_of
from nimcore.storage.folder import Folder
from nimcore.storage.hunt_files import glance_at_hunt
from nimcore.values.hunts import Hunt

_BUSY_SECONDS = 0.5  # before a game that another program is hunting is tried again
_SAVING_SECONDS = 20.0  # that an interrupted campaign waits for its last checkpoints


class LocalTurns:
    """`note` is told a game and the heaps that it has settled, from the thread of its turn."""

    def __init__(self, folder: Folder, note: Callable[[str, int], object]) -> None:
        self._folder, self._note = folder, note
        self._under_way, self._changed = 0, threading.Condition()

    def play(self, turn: Turn, whole: Job) -> HuntRow | None:
        """None if another program is hunting the game."""
        self._count(1)
        try:
            return self._play(turn, whole)
        finally:
            self._count(-1)

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._under_way, _SAVING_SECONDS)

    def _play(self, turn: Turn, whole: Job) -> HuntRow | None:
        game, folder = turn.game, self._folder
        if found := finished_hunt(game, folder, turn.options):
            return HuntRow.of(found)
        with folder.writing_if_free(folder.hunt_file(game)) as is_free:
            if is_free:
                job = whole.turn(turn.seconds, partial(self._report, game.spec))
                return HuntRow.of(hunt_stored(game, folder, turn.options, job))
        time.sleep(min(turn.seconds, _BUSY_SECONDS))
        return None

    def _report(self, spec: str, done: int, _: int) -> None:
        self._note(spec, done)

    def _count(self, change: int) -> None:
        with self._changed:
            self._under_way += change
            self._changed.notify_all()


def packed(turn: Turn, folder: Folder) -> Turn:
    """With all that the store knows of its game."""
    start = hunter_of(turn.game, folder, turn.options, Job()).snapshot()
    return turn._replace(start=replace(start, path=None))


def play_away(turn: Turn, whole: Job) -> Hunt:
    from nimcore.hunts.hunter import Hunter

    assert turn.start is not None
    with reporting_memory(turn.game):
        hunter = Hunter(turn.start, turn.options, whole.turn(turn.seconds))
        hunter.pursue()
        return hunter.snapshot()


def bring_home(hunt: Hunt, folder: Folder) -> HuntRow:
    """Store it, unless another program has got further meanwhile."""
    path = folder.hunt_file(hunt.game)
    with folder.writing(path):
        stored = glance_at_hunt(path)
        is_behind = stored.is_proved or (stored.heaps > hunt.count and not hunt.period)
        return HuntRow.of((is_behind and folder.find_hunt(hunt.game)) or folder.publish_hunt(hunt))
