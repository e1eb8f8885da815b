import math
import signal
from itertools import count

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from nimcore.base import jobs
from nimcore.cli import output, program

pytest_plugins = ["tests.costs"]

# A run that was started in the background ignores Ctrl-C, so a test of it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No deadline, since a first example may pay for compiling.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """Servers name their stores here, and not in the user's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", autouse=True)
def always_compile():
    """Even the smallest table tests its kernel, whatever the cache holds, in every process."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NIMCORE_ALWAYS_COMPILE", "1")
        yield


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    """Every test, and every process that it starts, has an empty store of its own."""
    folder = tmp_path / "store"
    monkeypatch.setenv("NIMCORE_STORE", str(folder))
    return folder


@pytest.fixture
def steady_clock(monkeypatch):
    """Jobs get a clock that moves half a slice's time at each reading, on any machine.

    So each slice is twice as long as the last, and a deadline comes after a fixed amount of work.
    """
    ticks = count(step=jobs.SLICE_SECONDS / 2)
    monkeypatch.setattr(jobs, "perf_counter", lambda: next(ticks) + jobs.compiling_seconds)


@pytest.fixture
def cli(monkeypatch):
    """Run a command in this process, check its exit status, and give click's result."""
    monkeypatch.setattr(output, "LOG_SECONDS", math.inf)  # a slow machine prints no more

    def run(*arguments, status=0, stdin=None):
        result = CliRunner().invoke(
            program, list(map(str, arguments)), stdin, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run
