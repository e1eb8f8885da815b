"""Names such as `served:3f9a1c2b`, by which a server's advice points at its store.

Anyone may read the advice, so it cannot give the path. The name is random, and a small file
in the account's own state folder says which path it stands for.
"""

import hashlib
import os
import re
from pathlib import Path

from nimcore.base.atomic import reporting
from nimcore.base.text import quoted
from nimcore.errors import BadInput

PREFIX = "served:"


def name_of(store: Path) -> str:
    """The store's name, which stays the same from one start of the server to the next."""
    path = os.fsencode(store)
    digest, folder = hashlib.sha256(path).hexdigest(), _folder()
    with reporting(f"write to {folder}"):
        entry = min(folder.glob(f"{digest}.*"), default=folder / f"{digest}.{os.urandom(4).hex()}")
        if not entry.exists() or entry.read_bytes() != path:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            entry.write_bytes(path)
    return PREFIX + entry.suffix[1:]


def store_named(name: str) -> str:
    token, folder = name.removeprefix(PREFIX), _folder()
    with reporting(f"read {folder}"):
        for entry in folder.glob(f"*.{token}") if re.fullmatch("[0-9a-f]+", token) else ():
            return os.fsdecode(entry.read_bytes())
    raise BadInput(
        f"The store {quoted(name)} is known only to the account that runs its server, on that "
        "machine. Run the command there, or give the store's folder."
    )


def _folder() -> Path:
    from platformdirs import user_state_path

    return user_state_path("nimcore", appauthor=False) / "served"
