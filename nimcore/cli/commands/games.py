import click

from nimcore.cli import options
from nimcore.cli.output import emit_rows


@click.command("games")
@options.output_format()
def command(form: str) -> None:
    """Show the families of games and their names.

    \b
    Example:
      nimcore games
    """
    from nimcore.games.registry import FAMILIES, NAMES

    rows = [{"spec": family.example, "rules": family.rules} for family in FAMILIES]
    rows += [{"spec": name, "rules": f"The same as {spec}."} for name, spec in NAMES.items()]
    rows.append({"spec": "0.77:misere", "rules": "Any spec with :misere: who cannot move wins."})
    rows.append({"spec": "sub:squares:outcomes", "rules": "A subtraction game's wins and losses."})
    emit_rows(form, ("spec", "rules"), rows)
