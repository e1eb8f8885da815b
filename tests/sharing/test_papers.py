"""What goes into a paper: LaTeX, and b-files of two piles."""

import subprocess

import pytest

from nimcore.render.rows import latex
from tests import naive
from tests.serving.harness import publish, tool

SIGNS = r"[*a] \input{x} 100% $1 & #2 a_b ^ ~ <|> -- " + '"é\U0001f600\n\0'


def typeset(folder, document):
    """The text on the pages, as TeX's log lists it sign by sign."""
    (folder / "table.tex").write_text(r"\showoutput " + document, "ascii")
    command = [tool("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "table.tex"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    lines = (folder / "table.log").read_text("latin-1").splitlines()
    return "".join(line.split()[1] for line in lines if line.lstrip(".").startswith("\\OT1"))


def test_a_survey_compiles(cli, tmp_path):
    cli("survey", "sub:1,3,4", "subsets:1-3", "--upto", 99, "-o", tmp_path / "survey.tex")
    document = (tmp_path / "survey.tex").read_text()
    assert "sub:1,3,4 & proved & 0 & 7 & 0 &" in document
    assert "sub:1,3,4proved070" in typeset(tmp_path, document)


def test_any_text_stays_text_in_latex(tmp_path):
    rows = [{"game": text, "last_rare": 7} for text in (SIGNS, "*", "9" * 10**6)]
    printed = typeset(tmp_path, latex(["game", "last_rare"], rows * 40))
    assert "[*a]\\input" in printed and "100%$1&#2a" in printed and "^~<|>--" in printed
    assert printed.count("gamelastrare") > 1


@pytest.mark.parametrize(("first", "upto"), [((0, 0), "4,4"), ((0, 0), "5,4"), ((1, 2), "5,6")])
def test_a_b_file_of_two_piles_has_whole_antidiagonals(cli, store, first, upto):
    publish(store, "nim", naive.nim_values((5, 6)))
    start = ",".join(map(str, first))
    printed = cli("values", "nim", "--from", start, "--upto", upto, "--format", "bfile").stdout
    cells = [
        (first[0] + row, first[1] + total - row) for total in range(5) for row in range(total + 1)
    ]
    assert printed == "".join(f"{n} {a ^ b}\n" for n, (a, b) in enumerate(cells))


@pytest.mark.parametrize(
    ("game", "upto", "cause"),
    [
        ("race:target=8:max=3:forbid=5", "6", "5 is no position"),
        ("slide:max=3", "3,3", "1,1 is no position"),
        ("coin:mover=1,2:other=1-3", "6", "fractions"),
        ("nim", "2,2,2", "two axes"),
    ],
)
def test_a_b_file_has_only_pairs_of_integers(cli, game, upto, cause):
    refused = cli("values", game, "--upto", upto, "--format", "bfile", status=2)
    assert cause in refused.stderr and not refused.stdout
