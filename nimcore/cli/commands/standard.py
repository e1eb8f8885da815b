import click

from nimcore.cli import options
from nimcore.cli.output import emit_rows


@click.command("standard")
@options.games("codes", required=True)
@options.output_format()
def command(codes: tuple[str, ...], form: str) -> None:
    """Reduce octal codes to their standard form.

    Codes with one standard form have one sequence: heap n + shift of the code has the value of
    heap n of the standard form. Patterns work as in `survey`.

    \b
    Example:
      nimcore standard 0.07 0.4 0.137
    """
    from nimcore.studies import standard_form
    from nimcore.surveys.patterns import expand

    forms = [standard_form(game) for code in codes for game in expand(code)]
    if form == "text":
        click.echo("\n".join(map(str, forms)))
    else:
        emit_rows(form, ("game", "standard", "shift"), [vars(found) for found in forms])
