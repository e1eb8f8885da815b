import re

import click

from nimcore.base.text import quoted
from nimcore.cli import options
from nimcore.errors import BadInput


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
def command(
    host: str,
    port: int,
    workers: int,
    origins: tuple[str, ...],
    access_log: bool,
    replay: bool,
    store: str | None,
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
        launch.run(
            listener, str(folder.path), allowed, workers, access_log, replayer if replay else None
        )


def _origin(given: str) -> str:
    origin = given.strip().rstrip("/").lower()
    if not re.fullmatch(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+", origin):
        raise BadInput(f"{quoted(given)} is no origin. Write it like https://example.org, or '*'.")
    return origin
