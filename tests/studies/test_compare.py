import json
import re

import pytest

import nimcore
from tests import naive

KAYLES = naive.octal_values("0.77", 99)
DAWSON = naive.octal_values("0.07", 99)


def rows(pattern, values=KAYLES, first=0):
    return "".join(pattern.format(heap, value) for heap, value in enumerate(values, first))


FILES = {
    "b-file": "# A002186\n\n" + rows("{} {}\n"),
    "fenced": "```text\n" + rows("{} {}\n") + "```\n",
    "padded": rows("  {:3}   {}  \r\n"),
    "old Mac": rows("{} {}\r"),
    "header": "heap,grundy\n" + rows("{},{}\n"),
    "title": "Kayles to heap 99;;\n;;\nn;G(n);\n" + rows("{};{};\n") + ";;\n",
    "title that starts with the code": "0.77 values\n" + rows("{}\t{}\n"),
    "quoted": '"n","a(n)"\n' + rows('"{}","{}"\n'),
    "swapped": "Value,Heap\n" + rows("{1},{0}\n"),
    "pandas": ",heap,grundy\n" + rows("{0},{0},{1}.0\n"),
    "notes": "sep=;\nheap;note;value\n" + rows("{};a, b;{}\n"),
    "descending": "".join(reversed(rows("{} {}\n").splitlines(True))),
    "remarks": rows("{} {} # checked\n"),
    "column": "values\n" + rows("{1}\n"),
    "list": rows("{1}, ") + "...",
    "python": str(KAYLES),
    "wrapped": "".join(f"{v}," + "\n" * (n % 12 == 11) for n, v in enumerate(KAYLES)),
    "markdown": "| n | G(n) |\n|---|---|\n" + rows("| {} | {} |\n"),
}


@pytest.fixture
def compare(tmp_path):
    def run(text, game="0.77", encoding="utf-8", **options):
        (tmp_path / "values.txt").write_bytes(text.encode(encoding))
        return nimcore.compare(game, tmp_path / "values.txt", **options)

    return run


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(compare, name):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        found = compare(FILES[name], encoding=encoding)
        assert (found.equal, found.first, found.upto) == (True, 0, 99)
    assert compare(FILES[name], "0.772").first_difference == 4


@pytest.mark.parametrize("form", ["text", "csv", "json", "bfile"])
def test_our_own_output_reads_back(cli, compare, form):
    text = cli("values", "0.6", "--from", 7, "--upto", 1200, "--format", form).stdout
    found = compare(text, "0.6")
    assert (found.equal, found.first, found.upto) == (True, 7, 1200)


def test_a_bfile_is_what_the_oeis_accepts(cli):
    written = cli("values", "kayles", "--upto", 99, "--format", "bfile").stdout_bytes
    assert re.sub(rb"(?m)^#.*\n", b"", written) == rows("{} {}\n").encode("ascii")


@pytest.mark.parametrize("pattern", ["{} {}\n", "{1}\n"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_wrong_value_is_found_wherever_the_file_starts(compare, pattern, first):
    found = compare(rows(pattern, KAYLES[first:], first))
    assert (found.equal, found.first, found.upto) == (True, first, 99)
    for heap in (2, 70, 99):
        wrong = rows(pattern, [*KAYLES[first:heap], 9, *KAYLES[heap + 1 :]], first)
        found = compare(wrong)
        assert (found.first_difference, found.value, found.other_value) == (heap, KAYLES[heap], 9)
        assert found.shift is None
        assert compare(wrong, upto=heap - 1).equal


def test_a_shifted_cousin_is_recognised_but_is_not_equal(compare):
    for game, shift in (("0.4", 1), ("0.137", -1)):
        found = compare(rows("{} {}\n", DAWSON), game)
        assert (found.equal, found.shift) == (False, shift)
    assert nimcore.compare("0.137", "0.4").shift == -2


def test_a_wrong_first_value_of_a_periodic_game_is_no_shift(compare):
    assert compare(rows("{} {}\n", [5, 1, 2] + [0, 1, 2] * 20), "sub:1,2").shift is None


def test_far_heaps_are_compared_through_the_period(compare):
    assert compare(f"5 4\n{12 * 10**30 + 3} 8\n").equal
    assert compare('heap,value\n5,4\n"1,203",8\n').upto == 1203


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0 0\n1 1\n2 two\n", "line 3"),
        ("0 0\n1 1\n2\n", "line 3"),
        ("0 0\n1 1\n2 -2\n", "line 3"),
        ("0 0\n1 1\n1 1\n", "line 3: heap 1 is given twice"),
        ("heap,value\nn/a,0\n1,1\n", "line 2"),
        ("0\n1\n#REF!\n3\n", "line 3"),
        ("0 x\n1 1\n2 2\n", "line 1"),
        ("0\n1\n2.5\n", "line 3"),
        ("0,1,,3,1\n", "line 1"),
        ("heap;value\n1.000;1\n", "line 2"),
        ("heap,value\n1,000,1\n", "line 2"),
        (rows("{0} {1} 7\n"), "which column"),
        ("# nothing\n", "no values"),
        ('{"game": 1}', "format json"),
        ("PK\x03\x04", "Save it as CSV"),
    ],
)
def test_what_is_unclear_is_refused(compare, text, cause):
    with pytest.raises(nimcore.BadInput, match=cause):
        compare(text)


def test_two_games_that_agree_for_long(cli):
    found = json.loads(
        cli("compare", "0.161", "0.36", "--upto", "2^30", "--format", "json", status=1).stdout
    )
    assert (found["equal"], found["first_difference"]) == (False, 519)
    assert "agree on heaps 0 to 518" in cli("compare", "0.161", "0.36", "--upto", 518).stdout


def test_stdin_and_a_missing_file(cli):
    assert "agree on heaps 0 to 99" in cli("compare", "kayles", "-", stdin=FILES["b-file"]).stdout
    assert "No file" in cli("compare", "kayles", "missing.txt", status=2).stderr


@pytest.mark.parametrize("text", ["0\n", "0\r\n1", "0 0\n1 1\n", "# Misère – Größe\n0\n1\n2\n"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_tiny_files_in_every_encoding(compare, text, encoding):
    assert compare(text, encoding=encoding).equal


def test_a_comment_in_another_code_page_does_no_harm(compare):
    assert compare("# 石取り、ゲーム\n" + rows("{} {}\n"), encoding="shift_jis").equal
