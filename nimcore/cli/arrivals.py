"""What `import` and `pull` print."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from nimcore.cli import statuses
from nimcore.cli.output import emit_rows, progress_bar

if TYPE_CHECKING:
    from nimcore.sharing.arrivals import Arrival

_COLUMNS = ("game", "kind", "upto", "status", "summary", "source", "path")


def report_arrivals(label: str, take: Callable[..., "list[Arrival]"], form: str) -> None:
    def show(arrival: "Arrival") -> None:
        if bar is not None:
            bar.clear()
        if arrival.status == "failed":
            click.echo(f"Error: {arrival}", err=True)
        elif form == "text":
            click.echo(str(arrival))

    with progress_bar(label, "B" if label == "pull" else "") as bar:
        arrivals = take(strict=False, progress=bar, arrived=show)
    if form != "text":
        emit_rows(form, _COLUMNS, [arrival.record() for arrival in arrivals])
    if not arrivals:
        click.echo(f"There is nothing to {label}.", err=True)
    if any(arrival.status == "failed" for arrival in arrivals):
        sys.exit(statuses.FAILED)
