"""`rules.py:Mark` on the command line."""

import json
import runpy
import shlex

import click
import pytest

import nimcore
from nimcore.cli import program

SOURCE = """
from dataclasses import dataclass
import nimcore

@dataclass
class Mark(nimcore.HeapRules):
    divisor: int = 2

    def options(self, heap):
        yield heap - 1
        yield heap // self.divisor

class Failing(nimcore.HeapRules):
    def options(self, heap):
        yield 0 // (50 - heap)

class Wanting(Mark):
    def __init__(self, divisor): ...

thirds = Mark(3)
if __name__ == "__main__":
    raise SystemExit("This is not run.")
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "My rules.py").write_text(SOURCE)
    return path


def test_a_class_or_an_object_is_the_game_that_it_is_in_python(cli, file):
    defined = runpy.run_path(str(file))
    for name, rules in (("Mark", defined["Mark"]()), ("thirds", defined["thirds"])):
        cli("compute", f"{file}:{name}", "--upto", 60)
        assert nimcore.load(rules).upto == 60
    assert "all 61 values" in cli("verify", f"{file}:thirds", "--deep").stdout
    assert "differ at heap 2" in cli("compare", f"{file}:Mark", f"{file}:thirds", status=1).stdout
    assert "loss" in cli("lookup", f"{file}:Mark:misere", 1).stdout
    rows = json.loads(
        cli("survey", f"{file}:Mark", "0.77", "--upto", 200, "--format", "json").stdout
    )
    assert [(row["max"], row["period"]) for row in rows] == [(2, None), (8, 12)]


def test_advice_names_the_file_and_works(cli, file):
    advice = cli("lookup", f"{file}:Mark", 10**8, status=3).stderr
    assert shlex.split(advice.split("with: nimcore ")[1])[:2] == ["compute", f"{file}:Mark"]


def test_every_command_that_takes_a_game_loads_it():
    context = click.Context(program)
    for name in program.list_commands(context):
        for given in program.get_command(context, name).params:
            if given.name in ("game", "games", "patterns", "other"):
                assert given.callback is not None, name


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("mark", "My rules.py:Mark, "),
        ("Failing", "My rules.py, line 15: ZeroDivisionError"),
        ("Wanting", "My rules.py:game"),
    ],
)
def test_a_fault_is_named(cli, file, name, advice):
    assert advice in cli("compute", f"{file}:{name}", "--upto", 60, status=2).stderr


def test_a_file_that_does_not_load(cli, file):
    assert "no file" in cli("lookup", f"{file.parent}/none.py:Mark", 3, status=2).stderr
    file.write_text("import nimcore\nclass Mark(\n")
    assert "line 2: SyntaxError" in cli("lookup", f"{file}:Mark", 3, status=2).stderr


def test_code_is_not_loaded_by_a_spec_in_python_or_in_a_file_of_games(cli, file):
    with pytest.raises(nimcore.BadInput, match="command line"):
        nimcore.game(f"{file}:Mark")
    (games := file.with_name("games.txt")).write_text("0.77\nrules.py:Mark\n")
    assert "command line" in cli("survey", "--from-file", games, status=2).stderr
