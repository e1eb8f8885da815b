"""Copying what a server holds into the store. Each file's name comes from its game alone."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from nimcore.base.atomic import put_in_place
from nimcore.base.jobs import Job, Progress, tell
from nimcore.base.sizes import seconds, sizes
from nimcore.client.connections import Connections, Unreachable
from nimcore.client.downloads import Download
from nimcore.engine.supply import Supply
from nimcore.errors import BadInput, DamagedTable, NimcoreError, NotKnown, StoreError
from nimcore.games import Game, games_in, parse_spec
from nimcore.sharing.agreement import slabs
from nimcore.sharing.arrivals import Arrival, Span, admit, failure, gathered
from nimcore.storage.envelope import checksum_of
from nimcore.storage.folder import Location
from nimcore.storage.holdings import KINDS, Kind, bounds_of, find, kind_of, place, read_any
from nimcore.storage.work_files import DOWNLOAD, DOWNLOAD_TAG, sweep
from nimcore.values.tables import Table


class _Offer(NamedTuple):
    """A file, as the server lists it."""

    game: Game
    kind: Kind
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
    store: Location = None,
    timeout: float | str = 60,
    strict: bool = True,
    progress: Progress | None = None,
    arrived: Callable[[Arrival], object] | None = None,
) -> list[Arrival]:
    """As `import_files`, for the files of `games` on a nimcore server, or for all that it has.

    What the store has is not fetched, and a download that broke off goes on. `progress` counts
    bytes.
    """
    wanted, supply, job = games_in(games), Supply(store), Job(progress)
    with closing(Connections(url, seconds(timeout))) as server:
        offers, unknown = _offers(server, wanted)
        puller = _Puller(server, supply, deep, job)
        sweep(supply.folder)
        return gathered(chain(unknown, puller.pull(offers)), strict, arrived)


def _offers(server: Connections, wanted: list[Game]) -> tuple[list[_Offer], list[Arrival]]:
    """What the server has of the games, and a failure for each game that this nimcore lacks."""
    listing, specs = server.json("tables", {}), {game.spec: game for game in wanted}
    offers, unknown = [], []
    try:
        records = [(kind, one) for kind in KINDS for one in listing.get(f"{kind}s", ())]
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
    def __init__(self, server: Connections, supply: Supply, deep: bool, job: Job) -> None:
        self._server, self._supply, self._deep, self._job = server, supply, deep, job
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
        url, bounds = self._server.url, offer.span.bounds
        try:
            own = find(self._supply, offer.kind, offer.game, offer.axes)
            if own is None or not (reason := offer.span.shortfall(Span.of(own))):
                return None
            if isinstance(own, Table) and own.holds(bounds) and not _is_part_of(offer, own):
                return None  # only its values can show where they disagree
        except StoreError as error:
            return Arrival(url, "failed", str(error), offer.game.spec, offer.kind)
        upto = bounds if bounds[1:] else bounds[0]
        return Arrival(url, "skipped", reason, offer.game.spec, offer.kind, upto, own.path)

    def _fetch(self, offer: _Offer) -> Arrival:
        folder, game, url = self._supply.folder, offer.game, self._server.url
        target = place(folder, offer.kind, game, offer.axes)
        query = {"piles": offer.axes} if offer.kind == "table" else {"kind": offer.kind}
        files = (folder.work_file(target, suffix) for suffix in (DOWNLOAD, DOWNLOAD_TAG))
        download = Download(self._server, {"game": game.spec} | query, *files)
        name = f"The {offer.kind} of {game} from {url}"
        job = self._job.stage(
            lambda done, whole: (self._done + offer.nbytes * done // whole, self._total)
        )

        def take() -> Arrival:
            download.finish(job)
            try:
                held = read_any(download.file)
                if place(folder, kind_of(held), held.game, len(bounds_of(held))) != target:
                    raise StoreError(f"{name} is not what was asked for. It was not stored.")
                arrival = admit(
                    held,
                    name,
                    self._supply,
                    self._deep,
                    Job(),
                    lambda _: put_in_place(download.file, target),
                    is_download=True,
                )
            except StoreError:
                download.discard()
                raise
            download.discard()
            return arrival

        with folder.writing(target):
            try:
                if download.length:
                    with suppress(DamagedTable):  # a crash may have spoilt the part that was kept
                        return replace(take(), source=url)
                return replace(take(), source=url)
            except Unreachable:
                raise
            except NimcoreError as error:
                summary = failure(name, download.file, error).summary
                return Arrival(url, "failed", summary, game.spec, offer.kind)


def _is_part_of(offer: _Offer, own: Table) -> bool:
    if offer.sha256 == own.sha256:
        return True
    pieces = slabs(own, tuple(bound + 1 for bound in offer.span.bounds))
    return checksum_of(values.astype(offer.dtype) for _, values in pieces) == offer.sha256
