"""The program under a memory cap, so that a test that finds a fault does no harm."""

import pytest
from support.hostile import Capped
from support.program import PROGRAM


@pytest.fixture
def halfulp(tmp_path):
    if "sanitized" in str(PROGRAM):
        pytest.skip("a sanitizer cannot start under a cap on the address space")
    (tmp_path / "work").mkdir()
    return Capped(tmp_path / "work")
