"""One game's turn: here, straight into the store, or on a worker that has only what it is sent."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from nimcore.base.clusters import memory_share
from nimcore.base.jobs import Job
from nimcore.engine.limits import reporting_memory
from nimcore.hunts.campaign_rows import HuntRow
from nimcore.hunts.running import finished_hunt, hunt_stored, hunter_of
from nimcore.hunts.schedule import Turn
from nimcore.storage.file_kinds import HUNTS
from nimcore.storage.folder import Busy, Folder, Overtaken
from nimcore.values.hunts import Hunt

# A game that another program is hunting is tried again after this pause.
_BUSY_SECONDS = 0.5


def run_here(
    folder: Folder, note: Callable[[str, int], object], turn: Turn, whole: Job
) -> HuntRow | None:
    """Run a turn and give its row; None if another program is hunting the game.

    `note` is told the game and the heaps that it has settled, from the thread of the turn.
    """
    game = turn.game
    if found := finished_hunt(game, folder, turn.options):
        return HuntRow.of(found)
    with suppress(Busy), folder.writing(folder.file(game, kind=HUNTS), waits=False):
        job = whole.turn(turn.seconds, lambda done, _: note(game.spec, done))
        return HuntRow.of(hunt_stored(game, folder, turn.options, job))
    time.sleep(min(turn.seconds, _BUSY_SECONDS))
    return None


def with_stored_hunt(turn: Turn, folder: Folder) -> Turn:
    """The turn for a worker, which carries all that the store knows of its game."""
    start = hunter_of(turn.game, folder, turn.options, Job()).snapshot()
    return turn._replace(start=replace(start, path=None))


def run_on_worker(turn: Turn, whole: Job) -> Hunt:
    from nimcore.hunts.hunter import Hunter

    assert turn.start is not None
    budgets = filter(None, (turn.options.memory, memory_share()))
    options = turn.options._replace(memory=min(budgets, default=None))
    with reporting_memory(turn.game):
        hunter = Hunter(turn.start, options, whole.turn(turn.seconds))
        hunter.pursue()
        return hunter.snapshot()


def store_result(hunt: Hunt, folder: Folder) -> HuntRow:
    """Store a hunt that a worker has sent, unless another program has got further meanwhile."""
    with folder.writing(folder.place(hunt)):
        try:
            return HuntRow.of(folder.publish(hunt))
        except Overtaken:
            return HuntRow.of(folder.find(HUNTS, hunt.game) or hunt)
