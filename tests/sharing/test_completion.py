"""The manual's line for bash, in a real bash."""

import os
import re
import shlex
import subprocess

from click.shell_completion import ShellComplete

from nimcore.cli import program
from tests.serving.harness import NIMCORE, ROOT, tool


def offered(line):
    *words, last = line.split(" ")
    items = ShellComplete(program, {}, "nimcore", "").get_completions(words, last)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


def test_commands_options_and_games_are_offered():
    assert offered("pul") == ["pull"]
    assert offered("export kayles --na") == ["--name"]
    assert offered("values kayles --format b") == ["bfile"]
    assert offered("lookup daw") == ["dawsons-chess", "dawsons-kayles"]
    assert offered("remove kayles sub:sq") == ["sub:squares"]
    assert offered("list --store ") == ["<dir>"]
    assert offered("import ") == offered("lookup rul") == offered("tree nim 1 -o ") == ["<file>"]


def test_every_command_that_takes_games_offers_them():
    for name in program.list_commands(None):
        for parameter in program.get_command(None, name).params:
            if parameter.name in ("game", "games", "patterns", "codes", "other"):
                assert [item.value for item in parameter.shell_complete(None, "kay")] == ["kayles"]
            assert "--output" not in parameter.opts or "-o" in parameter.opts


def test_the_manual_sets_bash_up(tmp_path):
    (line,) = re.findall(r"eval .*bash_source.*\)\"", (ROOT / "docs" / "sharing.md").read_text())
    (command := tmp_path / "nimcore").write_text(f'#!/bin/sh\nexec {shlex.join(NIMCORE)} "$@"\n')
    command.chmod(0o755)
    script = f"""{line}
        COMP_WORDS=(nimcore lookup wy) COMP_CWORD=2
        $(complete -p nimcore | sed 's/.* -F //')
        echo "${{COMPREPLY[@]}}"
    """
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [tool("bash"), "-c", script], cwd=ROOT, env=os.environ | path, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"wythoff\n", b"")
