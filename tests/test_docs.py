"""The manual's commands print what it says, and its links lead somewhere."""

import re
import shlex

import pytest
from support.program import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples():
    for page in PAGES:
        for block in re.findall(r"```console\n(.*?)```", page.read_text(), re.DOTALL):
            runs = re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.MULTILINE)[1:]
            yield pytest.param(runs, id=f"{page.name}: {runs[0].splitlines()[0][:40]}")


@pytest.mark.parametrize("runs", list(examples()))
def test_example(halfulp, runs):
    """The commands of one block share a folder."""
    (halfulp.folder / "golden").symlink_to(ROOT / "golden")
    for run in runs:
        command, _, output = run.partition("\n")
        done = halfulp(*shlex.split(re.sub(r"^(\./dev run|halfulp) ", "", command)))
        parts = re.split(r"^\.\.\.\n", output, flags=re.MULTILINE)
        printed = done.stdout + done.stderr
        assert re.fullmatch("(?:.*\n)*".join(map(re.escape, parts)), printed), printed


def test_the_readme_is_right_about_pytorch(halfulp):
    examples = ROOT / "golden" / "examples"
    flags = ["--kernel", 3, "--stride", 2, "--ceil-mode", "--got", examples / "torch.npy"]
    (result,) = halfulp.json("audit", "avg_pool2d", examples / "x.npy", *flags)["results"]
    assert result["verdict"] == "rounding"
    assert f"on {result['elements'] - result['correctly_rounded']} elements" in PAGES[0].read_text()


def test_links_resolve_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])
