"""Stopping at once on Ctrl-C or SIGTERM, wherever the program is."""

import _thread
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from nimcore.cli import exit_codes

_RETRY_SECONDS = 0.02

_has_come = False


def listen() -> None:
    signal.signal(signal.SIGTERM, _interrupt)
    # A shell script starts its background jobs with SIGINT ignored, and they should stay so.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    sys.unraisablehook = _interrupt_again


def has_come() -> bool:
    """Whether a signal came. Libraries may turn its KeyboardInterrupt into any other error."""
    return _has_come


def leave_threads_behind() -> None:
    """Exit now, if Python would wait for a thread that may be compiling for many seconds."""
    if threading.active_count() > 1:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(exit_codes.INTERRUPTED)


def _interrupt(*_: object) -> None:
    global _has_come
    _has_come = True
    # The module is looked up and not imported, since importing it would load Numba.
    compiling = sys.modules.get("nimcore.kernels.runtime.compiling")
    if abandoned := getattr(compiling, "abandoned", None):
        abandoned.set()
    raise KeyboardInterrupt


def _interrupt_again(lost: Any) -> None:
    """Send the signal again if its exception was dropped, as in a finalizer or a C callback."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(_RETRY_SECONDS, _signal_main_thread).start()
    else:
        sys.__unraisablehook__(lost)


def _signal_main_thread() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main(signal.SIGTERM)
    else:  # Only a real signal interrupts a thread that is waiting.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
