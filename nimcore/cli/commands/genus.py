from typing import Any

import click

import nimcore
from nimcore.cli import options
from nimcore.cli.output import emit, emit_rows, progress_bar
from nimcore.errors import NotKnown


@click.command("genus")
@options.game
@options.upto("The last heap.")
@options.time
@options.store
@options.output_format()
def command(game: str, upto: str, form: str, **given: Any) -> None:
    """Give each heap's genus, and say which heaps are tame.

    4^146 is a normal value of 4, and misère values of 1, 4, 6, 4, 6, ... beside 0, 1, 2, ... Nim
    piles of 2. A heap is tame if it and all that it can lead to have the genus of a position of
    Nim. Without --time it gives up in under a minute, with exit status 3.

    \b
    Example:
      nimcore genus kayles --upto 27
    """
    from nimcore.base.sizes import size
    from nimcore.engine.genera import short_of
    from nimcore.engine.quotients import misere_heap_game
    from nimcore.render.genera import COLUMNS, genus_record, genus_rows, genus_text

    rules, _ = misere_heap_game(game)
    with progress_bar(rules.spec) as progress:
        found = nimcore.genus(rules, upto, strict=False, progress=progress, **given)
    if form == "csv":
        emit_rows(form, COLUMNS, genus_rows(found))
    else:
        emit(form, genus_record(rules, found), genus_text(rules, found) if form == "text" else "")
    if len(found) <= size(upto, "last heap"):
        raise NotKnown(short_of(rules, len(found)))
