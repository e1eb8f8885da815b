import click

import nimcore
from nimcore.cli import options
from nimcore.cli.output import emit_rows
from nimcore.render.records import table_record

_COLUMNS = ("game", "kind", "upto", "preperiod", "period", "saltus", "type", "bytes", "path")


@click.command("list")
@options.store
@options.output_format()
def command(store: str | None, form: str) -> None:
    """Show what the store holds: tables, hunts and misère quotients.

    \b
    Example:
      nimcore list --format json
    """
    from nimcore.hunts import hunt_inventory
    from nimcore.storage.folder import inventory
    from nimcore.values.advice import first_table

    folder = nimcore.Store(store)
    rows = [
        table_record(table) | {"kind": "table", "path": str(table.path)}
        for table in folder.tables()
    ]
    hunts, problems = hunt_inventory(folder)
    for quotient in inventory(folder.quotient_files(), folder.open_quotient, problems.append):
        figures = {"kind": "quotient", "path": str(quotient.path), "bytes": quotient.nbytes}
        rows.append(table_record(quotient.classes) | figures)
    for problem in problems:
        click.echo(problem, err=True)
    for hunt in hunts:
        figures = {"kind": "hunt", "path": str(hunt.path), "bytes": hunt.nbytes}
        rows.append(table_record(hunt.table()) | figures)
    rows.sort(key=lambda row: row["game"])
    if rows or form != "text":
        emit_rows(form, _COLUMNS, rows)
    else:
        advice = first_table(nimcore.game("0.161"), folder.path)
        click.echo(f"{folder.path} has no tables. {advice}", err=True)
