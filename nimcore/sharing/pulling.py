"""Copying what a server holds into the store. Each file's name comes from its game alone."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nimcore.audits.auditor import Auditor
from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.sizes import seconds, sizes
from nimcore.errors import BadInput, DamagedTable, NimcoreError, NotKnown, StoreError
from nimcore.games import Game, games_in, parse_spec
from nimcore.sharing.connections import Connections, Unreachable
from nimcore.sharing.downloads import Download
from nimcore.sharing.importing import (
    Arrival,
    admit,
    auditor_of_arrivals,
    failure,
    gathered,
    reason_to_skip,
)
from nimcore.storage.envelope import checksum_of
from nimcore.storage.file_kinds import KINDS, TABLES, FileKind, kind_meant
from nimcore.storage.folder import Location
from nimcore.storage.work_files import DOWNLOAD, DOWNLOAD_TAG, sweep
from nimcore.values.holdings import Span
from nimcore.values.tables import Table


class _Offer(NamedTuple):
    """A file, as the server lists it."""

    game: Game
    kind: FileKind[Any]
    span: Span
    nbytes: int
    dtype: np.dtype[Any]
    sha256: str | None

    @property
    def axes(self) -> int:
        return len(self.span.bounds)


def pull(
    url: str,
    games: str | Game | Iterable[str | Game] | None = None,
    deep: bool = False,
    *,
    trust: bool = False,
    store: Location = None,
    timeout: float | str = 60,
    strict: bool = True,
    progress: Progress | None = None,
    checking: Progress | None = None,
    arrived: Callable[[Arrival], object] | None = None,
) -> list[Arrival]:
    """Fetch the files of `games` from a nimcore server, or all that it has, and import them.

    What the store has is not fetched, and a download that broke off goes on. `progress` counts
    the bytes, and `checking` the values of each check. The rest is as for `import_files`.
    """
    wanted, job = games_in(games), Job(progress)
    auditor = auditor_of_arrivals(store, deep, trust, progress is True or checking)
    with closing(Connections(url, seconds(timeout))) as server:
        offers, unknown = _offers(server, wanted)
        puller = _Puller(server, auditor, job)
        sweep(auditor.folder)
        return gathered(chain(unknown, puller.pull(offers)), strict, arrived)


def _offers(server: Connections, wanted: list[Game]) -> tuple[list[_Offer], list[Arrival]]:
    """What the server has of the games, and a failure for each game that this nimcore lacks."""
    listing, specs = server.json("tables", {}), {game.spec: game for game in wanted}
    offers, unknown = [], []
    try:
        records = [(KINDS[noun], one) for noun in KINDS for one in listing.get(f"{noun}s", ())]
        problems = len(listing["problems"])
        for kind, record in records:
            if wanted and record["game"] not in specs:
                continue
            try:
                game = specs.get(record["game"]) or parse_spec(record["game"])
            except BadInput as error:
                summary = f"{server.url} has a game that this nimcore lacks. {error}"
                unknown.append(Arrival(server.url, "failed", summary))
                continue
            span = Span(sizes(record["upto"]), bool(record["proved"]))
            if not span.bounds or not re.fullmatch("(uint|float)(8|16|32|64)", record["type"]):
                raise ValueError
            figures = max(int(record["bytes"]), 1), np.dtype(record["type"]), record.get("sha256")
            offers.append(_Offer(game, kind, span, *figures))
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise server.stranger() from error
    if problems:
        tell(f"{problems:,} of the server's files do not open there, and are left out.")
    served = {offer.game for offer in offers}
    if absent := [game.spec for game in wanted if game not in served]:
        raise NotKnown(f"{server.url} has nothing of {', '.join(absent)}. Nothing was pulled.")
    return offers, unknown


class _Puller:
    def __init__(self, server: Connections, auditor: Auditor, job: Job) -> None:
        self._server, self._auditor, self._job = server, auditor, job
        self._done = self._total = 0

    def pull(self, offers: list[_Offer]) -> Iterator[Arrival]:
        needed = []
        for offer in offers:
            if (arrival := self._without_fetching(offer)) is None:
                needed.append(offer)
            else:
                yield arrival
        self._total = sum(offer.nbytes for offer in needed)
        for offer in needed:
            yield self._fetch(offer)
            self._done += offer.nbytes

    def _without_fetching(self, offer: _Offer) -> Arrival | None:
        url, bounds, noun = self._server.url, offer.span.bounds, offer.kind.noun
        try:
            own = self._auditor.folder.find(offer.kind, offer.game, offer.axes)
            if own is None or not (reason := reason_to_skip(offer.span, own, self._auditor)):
                return None
            if offer.kind is TABLES and own.holds(bounds) and not _is_part_of(offer, own):
                return None  # Only the file's values can show where the two disagree.
        except StoreError as error:
            return Arrival(url, "failed", str(error), offer.game.spec, noun)
        upto = bounds if bounds[1:] else bounds[0]
        return Arrival(url, "skipped", reason, offer.game.spec, noun, upto, own.path, own.checked)

    def _fetch(self, offer: _Offer) -> Arrival:
        folder, game, url = self._auditor.folder, offer.game, self._server.url
        target, noun = folder.file(game, offer.axes, offer.kind), offer.kind.noun
        query = {"game": game.spec, "piles": offer.axes, "kind": noun}
        files = (folder.work_file(target, suffix) for suffix in (DOWNLOAD, DOWNLOAD_TAG))
        download = Download(self._server, query, *files)
        name = f"The {noun} of {game} from {url}"
        job = self._job.stage(
            lambda done, whole: (self._done + offer.nbytes * done // whole, self._total)
        )

        def take() -> Arrival:
            download.finish(job)
            try:
                held = folder.read(download.file, kind_meant(download.file))
                if folder.place(held) != target:
                    raise StoreError(f"{name} is not what was asked for.", "It was not stored.")
                arrival = admit(held, name, self._auditor)
            except StoreError:
                download.discard()
                raise
            download.discard()
            return arrival

        with folder.writing(target):
            try:
                if download.length:
                    with suppress(DamagedTable):  # A crash may have spoilt the part that was kept.
                        return replace(take(), source=url)
                return replace(take(), source=url)
            except Unreachable:
                raise
            except NimcoreError as error:
                summary = failure(name, download.file, error).summary
                return Arrival(url, "failed", summary, game.spec, noun)


def _is_part_of(offer: _Offer, own: Table) -> bool:
    if offer.sha256 == own.sha256:
        return True
    rows, *rest = (bound + 1 for bound in offer.span.bounds)
    pieces = own.pieces(range(rows), tuple(rest))
    return checksum_of(values.astype(offer.dtype) for _, values in pieces) == offer.sha256
