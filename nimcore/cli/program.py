"""The group of commands, and the one map from errors to exit statuses."""

import gc
import io
import logging
import os
import re
import sys
from itertools import chain
from typing import Any

import click

from nimcore.cli import exit_codes, rules_files, signals
from nimcore.cli.commands import SECTIONS
from nimcore.errors import BadInput, NimcoreError, NotKnown
from nimcore.version import VERSION

# With Python's default of 700, the collector runs hundreds of times while libraries load.
_OBJECTS_PER_COLLECTION = 50_000


class _CommandGroup(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        name_width = max(map(len, self.commands))
        room = formatter.width - name_width - 4
        for heading, commands in SECTIONS.items():
            rows = [(f"{one.name:{name_width}}", one.get_short_help_str(room)) for one in commands]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            except Exception as error:
                if signals.has_come():
                    raise KeyboardInterrupt from error
                if fault := rules_files.fault(error):
                    raise BadInput(fault) from error
                raise
            finally:
                sys.stdout.flush()
        except click.NoSuchOption as error:
            if not re.match(r"-[0-9]", error.option_name):
                raise
            _fail("A heap cannot be negative. Give 0 or more.", exit_codes.BAD_INPUT)
        except BadInput as error:
            _fail(str(error), exit_codes.BAD_INPUT)
        except NotKnown as error:
            _fail(str(error), exit_codes.NOT_KNOWN)
        except BrokenPipeError:
            _silence_stdout()
        except (NimcoreError, OSError) as error:
            _silence_stdout()
            _fail(str(error), exit_codes.FAILED)
        except MemoryError:
            _fail("There is not enough memory. Free some, or ask for less.", exit_codes.FAILED)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(exit_codes.INTERRUPTED)


@click.group(
    cls=_CommandGroup,
    commands=list(chain(*SECTIONS.values())),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(VERSION, prog_name="nimcore")
def program() -> None:
    """Fast, exact Sprague-Grundy tables for impartial games.

    \b
    Example:
      nimcore compute 0.161 --upto 1e6
      nimcore lookup kayles 5 8 11

    Exit status: 0 done, 1 failed, 2 bad input, 3 not known yet, 130 interrupted.
    """
    # Dask logs tracebacks for a lost cluster, which each command reports in a line.
    logging.getLogger("distributed.client").disabled = True


def main() -> None:
    # Nothing here multiplies matrices, and starting BLAS's threads slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    signals.listen()
    _write_any_text()
    logging.basicConfig(format="%(message)s")
    try:
        program(prog_name="nimcore", windows_expand_args=_takes_files(sys.argv[1:]))
    finally:
        # Without this, Python would search all of Numba's objects for cycles as it exits.
        gc.freeze()
        if signals.has_come():
            signals.leave_threads_behind()


def _takes_files(arguments: list[str]) -> bool:
    """Whether click should expand wildcards on Windows, where the shell does not.

    In other commands `0.???` is a pattern of games, and must not turn into a file such as 0.png.
    """
    return arguments[:1] in (["import"], ["verify"])


def _write_any_text() -> None:
    """Let stdout take any character.

    On Windows a redirected stdout uses a code page that lacks the lines which `tree` draws.
    """
    if isinstance(stdout := sys.stdout, io.TextIOWrapper):
        if sys.platform == "win32" and not stdout.isatty():
            stdout.reconfigure(encoding="utf-8")
        if stdout.errors == "strict":
            stdout.reconfigure(errors="backslashreplace")


def _fail(message: str, status: int) -> None:
    click.echo(f"Error: {message}", err=True)
    sys.exit(status)


def _silence_stdout() -> None:
    """Keep Python from failing again when it flushes a closed or full stdout on exit."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
