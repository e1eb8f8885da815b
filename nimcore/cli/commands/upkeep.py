"""The commands that list, check and delete what the store holds."""

import sys
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any

import click

import nimcore
from nimcore.base.counts import byte_text
from nimcore.cli import exit_codes, options
from nimcore.cli.output import emit_rows, logged_progress
from nimcore.errors import NimcoreError

HEADING = "Keeping the store"

_PERIOD = ("preperiod", "period", "saltus")
_LIST_COLUMNS = ("game", "kind", "upto", *_PERIOD, "type", "bytes", "disk", "path")
_LISTED = ("game", "kind", "upto", "type", "bytes", "checked")
_VERIFY_COLUMNS = ("game", "ok", "values", "recomputed", "summary", "path")


@click.command("list")
@options.store
@options.output_format()
def list_command(store: str | None, form: str) -> None:
    """Show what the store holds: tables, hunts and misère quotients.

    It gives the disk that each takes, and clears what killed runs left that is of no more use.

    \b
    Example:
      nimcore list --format json
    """
    from nimcore.base.jobs import tell
    from nimcore.base.machine import disk_used
    from nimcore.storage.folder import Folder
    from nimcore.storage.hunt_parts import bytes_on_disk
    from nimcore.storage.index import Index
    from nimcore.storage.work_files import sweep, work_files
    from nimcore.values.advice import first_table

    folder, warn = Folder(store), partial(click.echo, err=True)
    sweep(folder)
    index, sizes = Index(folder.path), {path: bytes_on_disk(path) for path in folder.files()}
    rows = [
        {key: record[key] for key in _LISTED}
        | record["proof"]
        | {"disk": sizes[path], "path": str(path)}
        for path, (_, record) in index.entries(sizes, folder.glance, tell).items()
    ]
    rows.sort(key=itemgetter("game"))
    index.save()
    if rows or form != "text":
        is_marked = form != "text" or not all(row["checked"] for row in rows)
        emit_rows(form, (*_LIST_COLUMNS, "checked") if is_marked else _LIST_COLUMNS, rows)
    else:
        warn(f"{folder.path} has no tables. {first_table(nimcore.game('0.161'), folder.path)}")
    unfinished = disk_used(chain(*work_files(folder).values()))
    total = sum(sizes.values()) + unfinished + disk_used(folder.path.glob("surveys/*"))
    if total and form == "text":
        share = f", {byte_text(unfinished)} of it for unfinished work" if unfinished else ""
        warn(f"The store takes {byte_text(total)} on disk{share}.")


@click.command("verify")
@options.games("games", metavar="[GAME|FILE]...")
@click.option("--deep", is_flag=True, help="Also recompute values, by independent code.")
@click.option("--time", metavar="TIME", help="For each step of a file's check. Default: no limit.")
@click.option("--seed", metavar="N", default="0", show_default=True, help="Picks the sample.")
@options.threads
@click.option("--scheduler", metavar="ADDRESS", help="Replay hunts on Dask: tcp://host:8786.")
@options.store
@options.output_format()
def verify_command(store: str | None, form: str, **given: Any) -> None:
    """Check stored tables and hunts, or files wherever they lie.

    Values must match their checksum and prove their period. --deep checks them against the
    game's rules: by independent code for 20 seconds, and then all of them by the fast kernels.
    That may be stopped, and goes on when it is run again. The exit status is 1 if a file fails.

    \b
    Example:
      nimcore verify
      nimcore verify 0.161 --deep --time 5m
      nimcore verify sent.h5 --deep
    """

    def show(check: "nimcore.Check") -> None:
        if not check.ok:
            click.echo(f"Error: {check.summary}", err=True)
        if form == "text":
            verdict = f"ok: {check.summary}." if check.ok else f"FAILED: {check.path}"
            click.echo(f"{check.game or check.path.name}: {verdict}")

    with logged_progress("verify", " values") as progress:
        checks = nimcore.verify(store=store, strict=False, progress=progress, checked=show, **given)
    if form != "text":
        emit_rows(
            form, _VERIFY_COLUMNS, [vars(check) | {"path": str(check.path)} for check in checks]
        )
    if not checks:
        click.echo(f"{nimcore.Store(store).path} has nothing to check.", err=True)
    if not all(check.ok for check in checks):
        sys.exit(exit_codes.FAILED)


@click.command("remove")
@options.games("games", required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.store
@options.output_format()
def remove_command(
    games: "tuple[str | nimcore.Game, ...]", yes: bool, store: str | None, form: str
) -> None:
    """Delete the tables, hunts and quotients of games.

    It lists their files, and asks first. Unfinished work on them goes too.

    \b
    Example:
      nimcore remove 0.161
      nimcore remove kayles kayles:misere --yes
    """
    from nimcore.base.machine import disk_used
    from nimcore.sharing.removing import files_of
    from nimcore.storage.folder import Folder

    folder = Folder(store)
    sizes = {file: disk_used([file]) for file in files_of(games, folder)}
    if not yes:
        for file, size in sizes.items():
            click.echo(f"{byte_text(size):>10}  {file}", err=True)
        if not _is_confirmed(f"Delete {_amount(list(sizes.values()))}?"):
            raise NimcoreError("Nothing was removed. Answer y, or give --yes.")
    removed = {file: sizes.get(file, 0) for file in nimcore.remove(games, store=folder)}
    if form == "text":
        click.echo(f"Removed {_amount(list(removed.values()))}.")
    else:
        rows = [{"path": str(file), "bytes": size} for file, size in removed.items()]
        emit_rows(form, ("path", "bytes"), rows)


def _is_confirmed(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:  # Click raises this when stdin has ended.
        click.echo(err=True)
        return False


def _amount(sizes: list[int]) -> str:
    files = "1 file" if len(sizes) == 1 else f"{len(sizes):,} files"
    return f"{files}, {byte_text(sum(sizes))}"
