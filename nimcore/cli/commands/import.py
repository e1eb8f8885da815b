from functools import partial
from typing import Any

import click

import nimcore
from nimcore.cli import options
from nimcore.cli.arrivals import report_arrivals


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=click.Path(readable=False))
@options.deep
@options.store
@options.output_format()
def command(form: str, **given: Any) -> None:
    """Verify tables, hunts or quotients, and put them in the store.

    A file never replaces a longer one. A folder stands for all the files of that store. The exit
    status is 1 if a file is damaged, or disagrees with the store.

    \b
    Example:
      nimcore export kayles --upto 1000 --output kayles.h5
      nimcore import kayles.h5 --store elsewhere
    """
    report_arrivals("import", partial(nimcore.import_files, **given), form)
