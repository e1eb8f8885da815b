"""Misère play by its definition, and games to try it on. Nothing here imports nimcore."""

import json
import random
from functools import cache
from itertools import count
from pathlib import Path

from tests.games import rules

RECORDS = json.loads((Path(__file__).parents[1] / "reference" / "misere.json").read_text())
QUOTIENTS = [record for record in RECORDS if "order" in record]
GENERA = [record for record in RECORDS if "genus" in record]


def options_of(spec):
    """What the moves leave of one heap."""
    if spec == "grundy":
        return lambda heap: [(part, heap - part) for part in range(1, (heap + 1) // 2)]
    if spec.startswith(("sub:", "allbut:")):
        listed, is_banned = set(map(int, spec.split(":")[1].split(","))), spec[0] == "a"
        return lambda heap: [
            (heap - take,) for take in range(1, heap + 1) if (take in listed) != is_banned
        ]
    return lambda heap: rules.code_options(spec, heap)


def generated(seed):
    """Specs without end: mostly octal codes, and every other family of heap games."""
    chance = random.Random(seed)

    def digits(most, base=8):
        return "".join(f"{chance.randrange(base):X}" for _ in range(chance.randint(1, most)))

    def numbers():
        return ",".join(map(str, sorted(chance.sample(range(1, 10), chance.randint(1, 4)))))

    yield "grundy"
    while True:
        yield from (f"0.{digits(3)}7", f"0.{digits(3)}", f"0.1{digits(3)}", f"4.{digits(3)}")
        yield from (f"0.{digits(2, 16)}", f"0.{digits(2)}[{digits(2)}]", f"sub:{numbers()}")
        yield chance.choice([f"allbut:{numbers()}", f"8.{digits(2)}", f"0.0{digits(3)}"])


@cache
def sums(total, largest=None):
    """Every position with at most `total` counters, its heaps ascending."""
    found = [()]
    for heap in range(1, min(total, largest or total) + 1):
        found += [(*rest, heap) for rest in sums(total - heap, heap)]
    return found


class Naive:
    def __init__(self, options):
        self._of_one = cache(lambda heap: list(options(heap)))
        self.followers = cache(self._followers)
        self.wins = rules.misere(self.followers)

    def _followers(self, position):
        return {tuple(sorted(after)) for after in rules.heaps(self._of_one)(position)}

    def winning(self, position):
        return {after for after in self.followers(position) if not self.wins(after)}

    def misere_values(self, heap, length):
        """Of the heap beside 0, 1, 2, ... Nim piles of 2, each of which is really played."""

        @cache
        def value(position, ones, twos):
            seen = {value(after, ones, twos) for after in self.followers(position)}
            if ones:
                seen.add(value(position, ones - 1, twos))
            if twos:
                seen |= {value(position, ones + left, twos - 1) for left in (0, 1)}
            return next(number for number in count() if number not in seen) if seen else 1

        return [value((heap,) if heap else (), 0, twos) for twos in range(length)]

    def check(self, position, answer):
        """Hold a lookup's answer, with all its moves, against the definition."""
        assert answer.outcome == ("win" if self.wins(position) else "loss"), position
        assert {tuple(sorted(move.position)) for move in answer.moves} == self.winning(position)
        assert not answer.more_moves and answer.grundy is None
