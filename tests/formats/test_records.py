"""A search for records that was interrupted under format 1. Never write its file again."""

import shutil
from pathlib import Path

import nimcore


def test_it_goes_on(store, caplog):
    shutil.copytree(Path(__file__).with_name("records-1"), store)
    resumed = nimcore.survey("subsets:1-12", records=True)
    assert "of 4,095 sets are done already" in caplog.text
    assert resumed == nimcore.survey("subsets:1-12", records=True, resume=False)
