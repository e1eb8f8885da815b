"""Commands past a limit, each with words that its refusal must hold."""

from pathlib import Path

TWELVE = ",".join(["30"] * 12)

EXCESSES = {
    "compute 0.161 --upto 1e18": "smaller bounds",
    "compute kayles --upto 1e18": "lookup",
    "compute kayles --upto 10^10^10": "below 10^4000",
    "compute sub:1-1e15 --upto 10": "1,000,000,000",
    f"compute nim --upto {TWELVE}": "smaller bounds",
    f"compute coin:mover=1,2:other=1-3 --upto {TWELVE}": "smaller bounds",
    "compute minim --upto 8x8": "smaller bounds",
    f"losing kayles --upto {TWELVE}": "smaller bounds",
    "losing kayles --upto 1e18": "Lower --upto",
    "values 0.161 --upto 1e18": "Lower --upto",
    "stats 0.161 --upto 1e18": "Lower --upto",
    "compare 0.161 0.6 --upto 1e18": "Lower --upto",
    "compare kayles huge.txt": "Split it",
    "survey 0.161 --upto 1e18": "Lower --upto",
    "survey --from-file million.txt": "100,000 digits",
    "survey --from-file wide.txt": "in parts",
    "survey 0.??????????": "in parts",
    "survey subsets:1-40": "in parts",
    "lookup kayles 10^10^10": "below 10^4000",
    f"lookup moore:k=2:misere {TWELVE}": "smaller position",
    f"lookup coin:mover=1,2:other=1-3 {TWELVE}": "smaller position",
    "lookup minim 65x65": "64 squares",
    "tree nim 30 30 30": "--depth 2",
    "tree kayles 30 30 30": "--depth 2",
    "tree kayles 1e18": "smaller position",
}


def write_files(folder: Path):
    """The files that the commands name."""
    (folder / "million.txt").write_text("0." + "7" * 10**6)
    (folder / "wide.txt").write_text("0.?????" + "7" * 90_000)
    with (folder / "huge.txt").open("wb") as file:
        file.truncate(2**28 + 1)
