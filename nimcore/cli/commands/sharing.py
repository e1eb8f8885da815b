"""The commands that move tables between stores, programs and machines."""

import re
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import nimcore
from nimcore.base.bars import Bar
from nimcore.base.columns import cell
from nimcore.base.text import quoted
from nimcore.cli import exit_codes, options
from nimcore.cli.output import emit, emit_rows, logged_progress, progress_bar
from nimcore.errors import BadInput

if TYPE_CHECKING:
    from nimcore.sharing.importing import Arrival

HEADING = "Sharing"

_ARRIVAL_COLUMNS = ("game", "kind", "upto", "status", "summary", "source", "path")


@click.command("export")
@options.game
@options.output("A .h, .js, .mjs, .json, .parquet or .h5 file.", required=True)
@click.option("--upto", metavar="N", help="The last heap or piles. Default: all that is stored.")
@click.option("--name", metavar="NAME", help="Starts the names in a header. Default: the file's.")
@options.count("--piles", "Picks a table by its number of axes.")
@options.threads
@options.store
@options.output_format()
def export_command(game: str, form: str, **given: Any) -> None:
    """Write a stored table, hunt or quotient for another program.

    A C header or a JavaScript module of a solved game answers any heap, and needs nothing else.
    A .h5 file is what `nimcore import` takes, and may hold a hunt. With --upto, what the store
    lacks is computed into it.

    \b
    Example:
      nimcore export kayles --upto 1000 --output kayles.h
      nimcore export 0.161 --output 0.161.parquet
    """
    with progress_bar(str(game)) as progress:
        done = nimcore.export(game, progress=progress, **given)
    reach = f"every heap ({done.period})" if done.period else f"up to {cell(done.upto, '')}"
    emit(form, done.record(), f"Wrote {done.path}: the {done.kind} of {done.game}, {reach}.")


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@options.deep
@options.trust
@options.store
@options.output_format()
def import_command(form: str, **given: Any) -> None:
    """Check tables, hunts or quotients, and put them in the store.

    Every value and proof is computed again, on all cores. If that is stopped, the same command
    goes on. A file never replaces a longer one. A folder stands for all the files of that store.
    The exit status is 1 if a file is damaged or wrong, or disagrees with the store.

    \b
    Example:
      nimcore export kayles --upto 1000 --output kayles.h5
      nimcore import kayles.h5 --store elsewhere
    """
    _report_arrivals("import", partial(nimcore.import_files, **given), form)


@click.command("pull")
@click.argument("url")
@options.games("games")
@options.deep
@options.trust
@click.option("--timeout", metavar="TIME", default="60s", show_default=True, help="For each reply.")
@options.store
@options.output_format()
def pull_command(form: str, **given: Any) -> None:
    """Copy games from a nimcore server, by default all that it has.

    Each file is verified as by `import`. What the store has is skipped, and a download that
    broke off goes on where it was.

    \b
    Example:
      nimcore pull http://127.0.0.1:8000
      nimcore pull http://127.0.0.1:8000 kayles 0.161
    """
    _report_arrivals("pull", partial(nimcore.pull, **given), form)


def _report_arrivals(label: str, take: Callable[..., "list[Arrival]"], form: str) -> None:
    def show(arrival: "Arrival") -> None:
        if isinstance(bar, Bar):
            bar.clear()
        if arrival.status == "failed":
            click.echo(f"Error: {arrival}", err=True)
        elif form == "text":
            click.echo(str(arrival))

    with logged_progress(label, "") as bar:
        hooks = {"checking": bar} if label == "pull" else {}
        arrivals = take(strict=False, progress=bar, arrived=show, **hooks)
    if form != "text":
        emit_rows(form, _ARRIVAL_COLUMNS, [arrival.record() for arrival in arrivals])
    if not arrivals:
        click.echo(f"There is nothing to {label}.", err=True)
    if any(arrival.status == "failed" for arrival in arrivals):
        sys.exit(exit_codes.FAILED)


@click.command("serve")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option(
    "--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes."
)
@click.option(
    "--cors",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    help="Let pages from this origin, or from any with '*', call the server. May be repeated.",
)
@click.option("--access-log", is_flag=True, help="Print a line for each request.")
@click.option("--replay", is_flag=True, help="Answer for every heap that a hunt has passed.")
@options.store
def serve_command(
    host: str, port: int, origins: tuple[str, ...], replay: bool, store: str | None, **given: Any
) -> None:
    """Serve the store over HTTP, with a page to explore it.

    The server only reads. Tables that `compute` makes or extends meanwhile are picked up.

    \b
    Example:
      nimcore serve --port 8000
      curl 'http://127.0.0.1:8000/v1/lookup?game=nim&position=3,4,5'
    """
    from nimcore.engine.runs import replayer
    from nimcore.server import launch
    from nimcore.storage.folder import Folder

    folder, allowed = Folder(store), [_origin(origin) for origin in origins]
    with launch.listen(host, port) as listener:
        address = launch.address_of(listener)
        click.echo(f"Serving {folder.path} at {address} (Ctrl-C stops it)", err=True)
        replaying = replayer if replay else None
        launch.run(listener, str(folder.path), allowed, replayer=replaying, **given)


def _origin(given: str) -> str:
    origin = given.strip().rstrip("/").lower()
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+", origin):
        raise BadInput(f"{quoted(given)} is no origin. Write it like https://example.org, or '*'.")
    return origin
