"""docs/portability.md stays true."""

import re

import pytest

from scripts import sample
from tests.support.cache import ROOT


def test_every_check_that_it_names_exists():
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    named = set(re.findall(r"`(test_\w+)`", sample.PAGE.read_text()))
    assert named
    assert named - set(re.findall(r"def (test_\w+)", sources)) == set()


@pytest.mark.slow
def test_its_sizes_are_current():
    assert sample.TABLE.findall(sample.PAGE.read_text()) == [sample.size_table()], (
        "run `make sample`"
    )
