"""Writing what the store knows of a game for another program."""

import math
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nimcore.base.counts import product, roughly
from nimcore.base.displays import unchecked_mark
from nimcore.base.jobs import Job, Progress
from nimcore.base.outputs import draft_of, format_of, output_path, write_output
from nimcore.base.sizes import Sizes
from nimcore.engine.limits import check_fits
from nimcore.engine.supply import Supply, check_range
from nimcore.errors import BadInput, NotKnown, TooLarge
from nimcore.games import Game
from nimcore.games import game as parse_game
from nimcore.games.misere import can_be_solved
from nimcore.render.batches import arrow
from nimcore.render.c_headers import quotient_header, table_header
from nimcore.render.js_modules import quotient_module, table_module
from nimcore.render.parquet import parquet_file
from nimcore.render.programs import checked_name, name_from
from nimcore.render.ranges import range_json
from nimcore.render.records import period_record, to_json
from nimcore.storage.file_kinds import KINDS, TABLES
from nimcore.storage.folder import Location
from nimcore.storage.table_files import proving_length
from nimcore.theory.periods import Period
from nimcore.theory.proofs import has_theorem
from nimcore.values.holdings import Holding
from nimcore.values.quotients import Quotient
from nimcore.values.tables import Table

FORMATS = ("h", "hpp", "js", "json", "parquet", "h5", "hdf5")
# A C compiler needs gigabytes for more values, and a JavaScript string holds 2^29 characters.
MAX_PROGRAM_VALUES = 1 << 25


class Export(NamedTuple):
    """A file that was written. Its `kind` is table, hunt or quotient."""

    game: str
    kind: str
    upto: Any
    period: Period | None
    path: Path

    def record(self) -> dict[str, Any]:
        facts = {"kind": self.kind, "upto": self.upto, "path": str(self.path)}
        return period_record(self.game, self.period) | facts


class _Target(NamedTuple):
    path: Path
    form: str
    name: str

    def write(self, pieces: Iterable[str]) -> None:
        write_output(self.path, map(str.encode, pieces))

    def write_whole(self, held: Holding) -> None:
        KINDS[held.noun].image(held).save(self.path, draft_of(self.path))


def export(
    game: str | Game,
    output: str | os.PathLike[str],
    upto: Sizes | None = None,
    name: str | None = None,
    *,
    piles: int | None = None,
    threads: int | None = None,
    store: Location = None,
    progress: Progress | None = None,
) -> Export:
    """Write the stored table, hunt or quotient as .h, .js, .mjs, .json, .parquet or .h5.

    `upto` cuts it short, or computes into the store what that lacks. The names in a header start
    with `name`, by default the file's. `piles` picks a table by its number of axes.
    """
    game, supply, job = parse_game(game), Supply(store, threads, progress), Job(progress)
    target = _target(output, name)
    if target.form == "h5" and target.path in map(Path.resolve, supply.folder.files()):
        raise BadInput(f"{target.path} is one of the store's own files. Name another.")
    bounds = None if upto is None else game.bounds(upto)
    if bounds and piles is not None:
        raise BadInput("--upto has a bound for each pile already. Leave --piles out.")
    if bounds and target.form == "parquet":
        check_range(range(product(bound + 1 for bound in bounds)))
    elif bounds and target.form in ("h", "js"):
        _check_before_computing(game, bounds, supply)
    held = _chosen(game, bounds, piles, supply)
    if isinstance(held, Quotient):
        return _export_quotient(held, bounds, target, job)
    is_cut_short = bounds and bounds < held.bounds
    if target.form == "h5" and held.table().source.is_replayed and not is_cut_short:
        target.write_whole(held)
        return Export(game.spec, held.noun, held.upto, held.period, target.path)
    return _export_table(held.table(bounds or (0,)), bounds, target, job)


def _check_before_computing(game: Game, bounds: tuple[int, ...], supply: Supply) -> None:
    """Refuse bounds too large for a program, unless a period is known or is quickly proved."""
    if (count := product(bound + 1 for bound in bounds)) <= MAX_PROGRAM_VALUES:
        return
    if not bounds[1:] and (has_theorem(game) or can_be_solved(game)):
        with suppress(NotKnown):
            quotient = supply.quotient_for(game, bounds) if game.is_misere else None
            if (quotient and quotient.proved) or supply.table_for(game, bounds).period:
                return
    _check_fits_program(count)


def _chosen(
    game: Game, bounds: tuple[int, ...] | None, piles: int | None, supply: Supply
) -> Holding:
    """The holding to export. A quotient answers sums too, so it beats a table that is no longer."""
    if bounds is None:
        held = None if piles else supply.best(game)
        return supply.load(game, piles) if held is None else held
    table = supply.computed(game, bounds)
    held = None if bounds[1:] else supply.best(game, bounds, for_sums=True)
    return held if held is not None and held.table().covers(bounds) else table


def _target(output: str | os.PathLike[str], name: str | None) -> _Target:
    path = output_path(output)
    form = format_of(path, FORMATS)
    form = {"hpp": "h", "hdf5": "h5"}.get(form, form)
    name = name_from(path.stem) if name is None else checked_name(name)
    if form == "parquet":
        arrow()
    elif form == "h5":
        path = Path(os.path.realpath(path))
        if os.path.exists(path) and not os.path.isfile(path):
            raise BadInput(f"HDF5 cannot be written to {path}, a pipe or a device. Name a file.")
    return _Target(path, form, name)


def _extent(
    table: Table, bounds: tuple[int, ...] | None, form: str
) -> tuple[tuple[int, ...], Period | None]:
    """The shape to write, and the period if that shape can carry it."""
    if period := table.period:
        needed = proving_length(table, period) if form == "h5" else period.preperiod + period.period
        if bounds is None or bounds[0] >= needed - 1:
            # Readers of Parquet take its rows as they are, and unfold no period.
            return (bounds[0] + 1 if bounds and form == "parquet" else needed,), period
    return tuple(bound + 1 for bound in bounds or table.bounds), None


def _export_table(
    table: Table, bounds: tuple[int, ...] | None, target: _Target, job: Job
) -> Export:
    game, (shape, period) = table.game, _extent(table, bounds, target.form)
    last = tuple(length - 1 for length in shape)
    done = Export(game.spec, "table", last if last[1:] else last[0], period, target.path)
    facts = period_record(game.spec, period) | {"upto": done.upto, "dataset": game.value_kind.name}
    facts |= unchecked_mark(table.checked)
    check_range(range(math.prod(shape)))

    def part() -> Table:
        cells = table[tuple(map(slice, shape))]
        kinds = table.kinds and table.kinds.first(len(cells))
        return Table(game, cells, period, invalid=table.invalid, checked=table.checked, kinds=kinds)

    if target.form == "parquet":
        write_output(target.path, parquet_file({game.value_kind.name: table}, shape, facts, job))
    elif target.form == "json":
        target.write(range_json(table, tuple(map(range, shape)), **facts))
    elif target.form == "h5":
        # A whole stored table is copied in pieces, so it need not fit in memory.
        if not (is_all := shape == table.shape and table.source.is_stored):
            check_fits(game, last)
        TABLES.image(table if is_all else part()).save(target.path, draft_of(target.path))
    else:
        _check_fits_program(math.prod(shape))
        is_c = target.form == "h"
        target.write(table_header(part(), target.name) if is_c else table_module(part()))
    return done


def _export_quotient(
    quotient: Quotient, bounds: tuple[int, ...] | None, target: _Target, job: Job
) -> Export:
    if bounds and not quotient.proved:  # A proved quotient is small, and is written whole.
        quotient = quotient.partial(bounds[0])
    done = Export(quotient.game.spec, "quotient", quotient.upto, quotient.period, target.path)
    if target.form == "h5":
        target.write_whole(quotient)
        return done
    (length,), period = _extent(quotient.classes, None, target.form)
    classes = Table(quotient.game, quotient.classes[:length], period, kind=quotient.kind)
    classes = classes.marked(quotient.checked)
    upto = bounds[0] if bounds and target.form == "parquet" else classes.upto
    check_range(range(upto + 1))
    facts = quotient.record() | {"upto": upto}
    if target.form in ("h", "js"):
        _check_fits_program(len(classes) + quotient.order**2)
        if target.form == "h":
            target.write(quotient_header(classes, quotient.kind, target.name))
        else:
            target.write(quotient_module(classes, quotient.kind))
        return done._replace(upto=classes.upto)
    monoid = {
        "products": quotient.kind.products.tolist(),
        "loses": quotient.kind.losing.astype(np.uint8).tolist(),
    }
    if target.form == "json":
        facts |= monoid | {"classes": classes.values.tolist(), "dataset": "outcome"}
        target.write(range_json(quotient.outcomes(), (range(len(classes)),), **facts))
    else:
        columns = {"outcome": quotient.outcomes(), "class": classes}
        facts |= {name: to_json(numbers) for name, numbers in monoid.items()}
        write_output(target.path, parquet_file(columns, (upto + 1,), facts, job))
    return done._replace(upto=upto)


def _check_fits_program(count: int) -> None:
    if count > MAX_PROGRAM_VALUES:
        raise TooLarge(
            f"That takes {roughly(count)} values, and a program may hold {MAX_PROGRAM_VALUES:,}.",
            "Cut it short with --upto, or write .h5 or .parquet.",
        )
