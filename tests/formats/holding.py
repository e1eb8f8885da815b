"""Prints the specs of rules that hold built-in games. holding-1.txt has those of format 1."""

from nimcore import HeapRules, game
from nimcore.games import Misere

SPECS = """0.77 0.3F 0.1[37] grundy sub:squares sub:1,3,5-9 nim nim:max=3 allbut:2,3 moore:k=2
wythoff race:target=20:max=3:forbid=5:pair=4 circular-nim northcott poker-nim slide:max=3 minim
blocking:moves=1-5:blocks=2 coin:mover=1,2:other=1-3"""


class Holding(HeapRules):
    def __init__(self, spec):
        self.normal, self.misere = game(spec), Misere(game(spec))

    def options(self, heap):
        yield heap - 1


if __name__ == "__main__":
    for spec in SPECS.split():
        print(spec, Holding(spec))
