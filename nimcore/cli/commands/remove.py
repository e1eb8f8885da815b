from typing import TYPE_CHECKING

import click

import nimcore
from nimcore.base.counts import byte_text
from nimcore.cli import options
from nimcore.cli.output import emit_rows
from nimcore.errors import NimcoreError

if TYPE_CHECKING:
    from nimcore.games import Game


@click.command("remove")
@options.games("games", required=True)
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@options.store
@options.output_format()
def command(games: "tuple[str | Game, ...]", yes: bool, store: str | None, form: str) -> None:
    """Delete the tables, hunts and quotients of games.

    It lists their files, and asks first. Unfinished work on them goes too.

    \b
    Example:
      nimcore remove 0.161
      nimcore remove kayles kayles:misere --yes
    """
    from nimcore.base.machine import disk_used
    from nimcore.sharing.removing import files_of

    folder = nimcore.Store(store)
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
    except click.Abort:  # stdin has ended
        click.echo(err=True)
        return False


def _amount(sizes: list[int]) -> str:
    return f"{len(sizes):,} file{'s' * (len(sizes) != 1)}, {byte_text(sum(sizes))}"
