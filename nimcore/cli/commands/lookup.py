import click

import nimcore
from nimcore.cli import options
from nimcore.cli.output import emit
from nimcore.errors import BadInput


@click.command("lookup")
@options.game
@click.argument("position", nargs=-1, required=True)
@options.count("--moves", "The most winning moves to list.", "20")
@click.option("--explain", is_flag=True, help="Show why.")
@options.store
@options.output_format()
def command(
    game: str, position: tuple[str, ...], moves: int, explain: bool, store: str | None, form: str
) -> None:
    """Give a position's outcome, value and winning moves.

    The outcome is for the player about to move. Part the heaps by spaces or commas. With - as
    the position, each line of stdin is one, and is answered as it comes in JSON or CSV.

    \b
    Example:
      nimcore lookup kayles 5 8 11
      nimcore lookup kayles 10^100
      nimcore lookup nim 3 4 5 --explain
    """
    if explain and (position == ("-",) or form == "csv"):
        raise BadInput("--explain takes one position, and gives text or JSON. Leave out - and csv.")
    if position == ("-",):
        from nimcore.cli.stream import answer_stream

        answer_stream(game, moves, store, form)
        return
    if explain:
        reason = nimcore.explain(game, " ".join(position), moves, store=store)
        answer, record, text = reason.answer, reason.record(), str(reason)
    else:
        answer = nimcore.lookup(game, " ".join(position), moves, store=store)
        record, text = answer.record(), str(answer)
    if form == "csv":
        record["moves"] = " ".join(move.to for move in answer.moves)
        for role, shares in record.pop("strategies", {}).items():
            record[role] = " ".join(f"{number}={share}" for number, share in shares.items())
    emit(form, record, text)
