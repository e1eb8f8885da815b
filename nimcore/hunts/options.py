"""What a user may choose of a hunt."""

import re
from contextlib import suppress
from typing import NamedTuple

from nimcore.base.counts import PAST_ANY_TABLE, UNCOUNTABLE
from nimcore.base.machine import thread_count
from nimcore.base.sizes import Size, positive, sizes
from nimcore.base.text import plain, quoted
from nimcore.errors import BadInput, TooLarge

_MOST_PREFIX = 1 << 30  # far more than helps; a hunt that needs more takes it by itself


class Options(NamedTuple):
    """None stands for the default."""

    stop: int  # the number of heaps
    threads: int
    prefix: int | None
    gap: int | None
    memory: int | None
    disk: int | None


def read_options(
    upto: Size | None,
    threads: int | None,
    prefix: Size | None,
    gap: Size | None,
    memory: Size | None,
    disk: Size | None,
) -> Options:
    last, least = _number(upto, "--upto", 0), _number(prefix, "--prefix", 1)
    if least and least > _MOST_PREFIX:
        raise TooLarge(f"That prefix is too long. The most is {_MOST_PREFIX:,}.")
    return Options(
        (UNCOUNTABLE if last is None else last) + 1,
        thread_count(threads),
        least,
        min(_number(gap, "--gap", 1) or 0, PAST_ANY_TABLE) or None,
        _bytes(memory, "--memory"),
        _bytes(disk, "--disk"),
    )


def _number(given: Size | None, name: str, least: int) -> int | None:
    if given is None:
        return None
    numbers = sizes(given, name.lstrip("-"))
    if len(numbers) != 1 or numbers[0] < least:
        raise BadInput(f"{name} takes one number of at least {least}, such as 2^30.")
    return numbers[0]


def _bytes(given: Size | None, name: str) -> int | None:
    """A number, or text such as `500M`, `1.5GB` or `8GiB`."""
    if given is None:
        return None
    with suppress(BadInput):
        text, count = plain(given) if isinstance(given, str) else "", given
        if match := re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,15})?) *(?:([kmgtp])(i)?b?|b)", text):
            power = " kmgtp".index(match[2] or " ")
            count = round(float(match[1]) * (1024 if match[3] else 1000) ** power)
        return min(positive(count, name), PAST_ANY_TABLE)
    raise BadInput(f"{name} takes a number of bytes, such as 500M or 8G, not {quoted(given)}.")
