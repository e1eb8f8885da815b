"""The group of commands, and the one map from errors to exit statuses."""

import gc
import io
import logging
import os
import pkgutil
import re
import sys
from importlib import import_module
from typing import Any

import click

from nimcore.cli import commands, rules_files, signals, statuses
from nimcore.errors import BadInput, NimcoreError, NotKnown
from nimcore.version import VERSION

# Python's 700 has it search for cycles hundreds of times while libraries load or rows are made.
_OBJECTS_PER_COLLECTION = 50_000


class _Program(click.Group):
    """Each module of `commands` is a command. It imports the engine only when it runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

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
            _fail("A heap cannot be negative. Give 0 or more.", statuses.BAD_INPUT)
        except BadInput as error:
            _fail(str(error), statuses.BAD_INPUT)
        except NotKnown as error:
            _fail(str(error), statuses.NOT_KNOWN)
        except BrokenPipeError:
            _silence_stdout()
        except (NimcoreError, OSError) as error:
            _silence_stdout()
            _fail(str(error), statuses.FAILED)
        except MemoryError:
            _fail("There is not enough memory. Free some, or ask for less.", statuses.FAILED)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            sys.exit(statuses.INTERRUPTED)


@click.group(cls=_Program, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="nimcore")
def program() -> None:
    """Fast, exact Sprague-Grundy tables for impartial games.

    \b
    Example:
      nimcore compute 0.161 --upto 1e6
      nimcore lookup kayles 5 8 11

    Exit status: 0 done, 1 failed, 2 bad input, 3 not known yet, 130 interrupted.
    """


def main() -> None:
    # Nothing here multiplies matrices, and starting BLAS's threads slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    signals.listen()
    _write_any_text()
    logging.basicConfig(format="%(message)s")
    try:
        program(prog_name="nimcore")
    finally:
        gc.freeze()  # on leaving, Python would walk all of Numba's objects several times
        if signals.has_come():
            signals.leave_threads_behind()


def _write_any_text() -> None:
    """Windows gives a redirected stdout a code page, which lacks a tree's lines."""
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
