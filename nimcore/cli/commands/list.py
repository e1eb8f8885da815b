from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import click

import nimcore
from nimcore.base.counts import byte_text
from nimcore.cli import options
from nimcore.cli.output import emit_rows
from nimcore.render.records import table_record

_COLUMNS = (
    "game",
    "kind",
    "upto",
    "preperiod",
    "period",
    "saltus",
    "type",
    "bytes",
    "disk",
    "path",
)


@click.command("list")
@options.store
@options.output_format()
def command(store: str | None, form: str) -> None:
    """Show what the store holds: tables, hunts and misère quotients.

    It gives the disk that each takes, and clears what killed runs left that is of no more use.

    \b
    Example:
      nimcore list --format json
    """
    from nimcore.base.jobs import tell
    from nimcore.base.machine import disk_used
    from nimcore.storage.folder import inventory
    from nimcore.storage.holdings import disk_by_file, glance, kind_of, table_of
    from nimcore.storage.work_files import sweep, work_files
    from nimcore.values.advice import first_table

    folder = nimcore.Store(store)
    sweep(folder)
    sizes, warn = disk_by_file(folder), partial(click.echo, err=True)

    def row(path: Path) -> dict[str, Any]:
        held = glance(folder, path)
        table = held.classes if isinstance(held, nimcore.Quotient) else table_of(held)
        figures = {"kind": kind_of(held), "bytes": held.nbytes, "disk": sizes[path]}
        return table_record(table) | figures | {"path": str(path)}

    rows = sorted(inventory(list(sizes), row, tell), key=itemgetter("game"))
    if rows or form != "text":
        emit_rows(form, _COLUMNS, rows)
    else:
        warn(f"{folder.path} has no tables. {first_table(nimcore.game('0.161'), folder.path)}")
    unfinished = disk_used(chain(*work_files(folder).values()))
    total = sum(sizes.values()) + unfinished + disk_used(folder.path.glob("surveys/*"))
    if total and form == "text":
        share = f", {byte_text(unfinished)} of it for unfinished work" * bool(unfinished)
        warn(f"The store takes {byte_text(total)} on disk{share}.")
