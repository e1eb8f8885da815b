import functools
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import nimcore
from nimcore.games import Misere
from tests import naive
from tests.games import rules


class Kayles(nimcore.HeapRules):
    def options(self, heap):
        for rest in (heap - 1, heap - 2):
            yield from ((left, rest - left) for left in range(rest + 1))


class Queen(nimcore.PileRules):
    def options(self, piles):
        return rules.wythoff(piles)


@dataclass(frozen=True)
class Take(nimcore.HeapRules):
    takes: tuple

    def options(self, heap):
        return [heap - take for take in self.takes if take <= heap]


def test_heap_rules_give_tables_lookups_and_misere_play():
    nimcore.compute(Kayles(), 30)
    assert nimcore.compute(Kayles(), 90).values.tolist() == naive.octal_values("0.77", 90)
    assert nimcore.load(Kayles()).upto == 90
    assert nimcore.period(Kayles(), 200) is None
    own, built_in = (nimcore.lookup(game, "5,8,11") for game in (Kayles(), "kayles"))
    assert (own.grundy, set(own.moves)) == (3, set(built_in.moves))
    assert nimcore.losing(Misere(Kayles()), 12) == ["1", "4", "9", "12"]
    assert nimcore.tabulate(Take(range(1, 300)), 299).tolist() == list(range(300))


def test_pile_rules_give_tables_and_lookups():
    assert (nimcore.compute(Queen(), (8, 12)).values == nimcore.tabulate("wythoff", (8, 12))).all()
    for piles in ((6, 11), (13, 8)):
        own, built_in = (nimcore.lookup(game, piles) for game in (Queen(), "wythoff"))
        assert (own.grundy, set(own.moves)) == (built_in.grundy, set(built_in.moves))


def test_a_move_may_raise_a_pile_past_the_table():
    class Shift(nimcore.PileRules):
        def options(self, piles):
            first, second = piles
            return [(first - 1, second + 2)] * bool(first) + [(first, second - 1)] * bool(second)

    assert nimcore.compute(Shift(), (3, 3))[3, 2] == 1
    assert {move.to for move in nimcore.lookup(Shift(), (3, 2)).moves} == {"2,4", "3,1"}


def test_own_rules_can_be_plotted(tmp_path):
    nimcore.plot(Kayles(), 60, tmp_path / "own.svg")
    assert "custom:heaps-kayles" in (tmp_path / "own.svg").read_text()


def test_a_stored_table_is_listed_and_read_without_its_rules(cli):
    spec = nimcore.compute(Kayles(), 20).game.spec
    nimcore.compute(Misere(Queen()), (3, 3))
    listed = cli("list", "--format", "json")
    assert len(json.loads(listed.stdout)) == 2 and not listed.stderr
    assert cli("values", spec, "--from", 5, "--upto", 5).stdout == "5 4\n"
    assert nimcore.lookup(spec, "5,8,11").grundy == 3
    assert "in Python" in cli("compute", spec, "--upto", 30, status=3).stderr
    assert nimcore.load(spec).upto == 20


SOURCE = """
import functools, numpy as np, nimcore
LIMIT = 20
TABLE = np.array([21])
@functools.cache
def helper():
    return 22
def maker(hidden):
    class Base(nimcore.HeapRules):
        def inherited(self, default=23):
            return default
    class Own(Base):
        attribute = {24, "a", "b"}
        def __init__(self):
            self.field = [25]
        def options(self, heap):
            takes = [LIMIT, TABLE[0], helper(), self.inherited(), *self.field, hidden, 27]
            takes += [take for take in self.attribute if take not in ("a", "b")]
            return [heap - take for take in takes if take <= heap]
    return Own()
game = maker(26)
"""


def defined(source):
    names = {"__name__": "own"}
    exec(source, names)
    return names["game"]


@pytest.mark.parametrize("number", range(20, 28))
def test_a_change_anywhere_in_the_rules_gets_a_new_table(number):
    nimcore.compute(defined(SOURCE), 100)
    assert nimcore.load(defined("# a comment\n" + SOURCE)).upto == 100
    changed = defined(SOURCE.replace(str(number), "45"))
    takes = {*range(20, 28), 45} - {number}
    assert nimcore.compute(changed, 100).values.tolist() == naive.subtraction_values(takes, 100)


def test_a_change_to_a_live_object_or_its_module_is_seen(monkeypatch):
    game = defined(SOURCE)
    before = nimcore.lookup(game, 50).game
    game.field.append(50)
    assert nimcore.lookup(game, 50).game != before
    before = Queen().spec
    monkeypatch.setattr(rules, "wythoff", functools.partial(rules.moore(1)))
    assert Queen().spec != before
    assert Take((1, 2)) == Take((1, 2)) != Take((1, np.int8(40)))


def test_another_process_finds_the_table():
    code = f"exec({SOURCE!r}, names := {{'__name__': 'own'}}); print(names['game'].spec)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert printed.stdout.strip() == defined(SOURCE).spec


@pytest.mark.parametrize(
    ("base", "options", "advice"),
    [
        (nimcore.HeapRules, lambda self, heap: [heap], "smaller heaps"),
        (nimcore.HeapRules, lambda self, heap: [heap - 2], "negative"),
        (nimcore.HeapRules, lambda self, heap: [heap / 2], "float"),
        (nimcore.HeapRules, lambda self, heap: None, "Yield"),
        (nimcore.PileRules, lambda self, piles: [()], "empty pile"),
        (nimcore.PileRules, lambda self, piles: [(piles[0] ^ 1,)], "every game ends"),
    ],
)
def test_faulty_rules_are_named(base, options, advice):
    with pytest.raises(nimcore.BadInput, match=advice):
        nimcore.lookup(type("Faulty", (base,), {"options": options})(), 5)


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "games.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    exec(example, {"__name__": "example"})
    value = rules.grundy(lambda heap: range((heap + 1) // 2, heap))
    assert capsys.readouterr().out == f"{value(20) ^ value(35)}\n"
    assert (tmp_path / "half.png").exists()


class Settings(dict):
    __getattr__ = dict.get


class Configured(nimcore.PileRules):
    def __init__(self, take):
        self.settings = Settings(take=take)

    def options(self, piles):
        return [(piles[0] - self.settings.take,)] * (piles[0] >= self.settings.take)


def test_a_dictionary_with_dots_for_keys_is_seen():
    for take in (2, 3):
        assert nimcore.compute(Configured(take), 9)[:].tolist() == naive.subtraction_values(
            [take], 9
        )


class Importing(nimcore.PileRules):
    def options(self, piles):
        from late_takes import TAKE

        return [(piles[0] - TAKE,)] * (piles[0] >= TAKE)


def test_a_module_that_is_imported_inside_options_is_seen(tmp_path, monkeypatch):
    for take in (2, 3):
        (folder := tmp_path / str(take)).mkdir()
        (folder / "late_takes.py").write_text(f"TAKE = {take}")
        monkeypatch.syspath_prepend(folder)
        values = nimcore.compute(Importing(), 9)[:].tolist()
        del sys.modules["late_takes"]
        assert values == naive.subtraction_values([take], 9)
