"""The manual's Python examples work."""

import pytest
from support.examples import pages_with_python, run_examples


@pytest.mark.parametrize("page", list(pages_with_python(False)), ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    run_examples(page, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("text", "error"),
    [("```pycon\n>>> 1 + 1\n3\n```\n", AssertionError), ("```python\nabsent\n```\n", NameError)],
)
def test_a_wrong_example_fails(text, error, tmp_path, monkeypatch):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(error):
        run_examples(tmp_path / "page.md", tmp_path, monkeypatch)
