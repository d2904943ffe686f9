"""The manual's Python examples that need a framework work."""

import pytest
from support.examples import pages_with_python, run_examples


@pytest.mark.parametrize("page", list(pages_with_python(True)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)
