"""Results print as their commands do, and show as short HTML."""

from html.parser import HTMLParser

import nbformat
import pytest
from nbclient import NotebookClient

import nimcore
from tests.serving.harness import ROOT

COIN = "coin:mover=1,2:other=1-3"


class Page(HTMLParser):
    """What a notebook would show of a result."""

    def __init__(self, result):
        super().__init__()
        self.source, self.open, self.tags, self.texts = result._repr_html_(), [], set(), []
        self.feed(self.source)
        assert not self.open and len(self.source) < 12_000
        assert len(result._repr_mimebundle_()["text/plain"]) < 9_000

    def handle_starttag(self, tag, attributes):
        self.open.append(tag)
        self.tags.add(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize(
    ("command", "result", "shown"),
    [
        ("lookup kayles 5 8 11", lambda: nimcore.lookup("kayles", [5, 8, 11]), "winning move"),
        (f"lookup {COIN} 5 6", lambda: nimcore.lookup(COIN, [5, 6]), "name pile"),
        ("lookup nim 3 4 5 --explain", lambda: nimcore.explain("nim", [3, 4, 5]), "sub-piles"),
        ("lookup wythoff 3 4 --explain", lambda: nimcore.explain("wythoff", [3, 4]), "(*) wins"),
        ("tree nim 7 8 9", lambda: nimcore.tree("nim", [7, 8, 9]), "more lines"),
        ("stats sub:1,3,4 --upto 99", lambda: nimcore.stats("sub:1,3,4", 99), "largest value"),
        ("survey subsets:1-5", lambda: nimcore.survey("subsets:1-5"), "and 11 more"),
        ("quotient kayles", lambda: nimcore.quotient("kayles"), "order 40"),
        ("compute sub:1,3,4 --upto 1e5", lambda: nimcore.compute("sub:1,3,4", 10**5), "period 7"),
        ("compute nim --upto 30,3,3", lambda: nimcore.compute("nim", (30, 3, 3)), "piles are 0"),
    ],
)
def test_a_result_prints_as_its_command_does(cli, command, result, shown):
    assert f"{result()}\n" == cli(*command.split()).stdout
    assert shown in "".join(Page(result()).texts)


def test_a_table_shows_its_first_cells_and_converts_to_pandas():
    table = nimcore.compute("sub:1,2", 24)
    assert Page(table).texts[-7:-1] == ["20", "2", "0", "1", "2", "0"]
    frame = table.to_dataframe()
    assert frame.to_dict("list") == {"heap": [*range(25)], "grundy": [n % 3 for n in range(25)]}
    frame.loc[0, "grundy"] = 7
    piles = nimcore.compute("slide:max=3", (2, 3)).to_dataframe().set_index(["pile1", "pile2"])
    assert piles.index[piles["grundy"].isna()].tolist() == [(1, 1), (2, 2)]
    assert piles.at[(1, 3), "grundy"] == nimcore.lookup("slide:max=3", (1, 3)).grundy


def test_the_example_notebook_runs_in_a_fresh_kernel(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    notebook = nbformat.read(ROOT / "docs" / "examples" / "tour.ipynb", 4)
    nbformat.validate(notebook)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": ROOT}}).execute()
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    for cell in cells:
        shown = cell.outputs[-1].data
        assert ("image/png" if "plot(" in cell.source else "text/html") in shown
        assert len(shown["text/plain"]) < 4000
    (asked,) = (cell for cell in cells if "progress=True" in cell.source)
    assert "%|" in asked.outputs[0].text


def test_many_moves_are_cut_short():
    answer = nimcore.lookup("nim", [1] * 5001, moves=300)
    assert len(answer.moves) == 300 and Page(answer).texts[-1] == "and more"


def test_text_stays_text():
    text = "<script>alert(1)</script>&amp;"
    page = Page(nimcore.Answer(text, text, "win", 1, [nimcore.Move(text, text, ())], False))
    assert "script" not in page.tags and page.texts[-2:] == [text, text]


def test_a_plot_shows_itself():
    figure = nimcore.plot("sub:1,3,4", 30)
    assert figure._repr_png_().startswith(b"\x89PNG")
