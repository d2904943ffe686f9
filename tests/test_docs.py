"""The manual's commands run and print what it says, and its links lead somewhere."""

import functools
import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from support import manual
from support.consumers import make_model
from support.manual import EXAMPLES, PAGES, blocks
from support.manual_plans import PLANS, NotRun, Quick, RunBy, plan_for
from support.models import one_node
from support.program import ROOT

COMMANDS = manual.commands()
SCRIPTS = {
    "bench": "tests/bench/bench.py",
    "coverage": "tools/line_coverage.py",
    "fuzz": "tests/fuzz/fuzz.py",
    "mutate": "tools/mutate.py",
}


def planned(kind):
    return [command for command in COMMANDS if isinstance(plan_for(command), kind)]


def examples():
    for page in PAGES:
        for _, block in blocks(page.read_text(), "console"):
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


def test_every_other_command_has_a_plan_and_every_plan_a_command():
    unplanned = [command for command in COMMANDS if plan_for(command) is None]
    assert not unplanned, "say in support/manual_plans.py how these are run"
    assert not [each for each in PLANS if not any(re.fullmatch(each, c) for c in COMMANDS)]


@pytest.mark.parametrize(
    "text",
    [
        "Run `./dev\nnew --flag` to see `x / 255`.",
        "| `A=1 tools/new.sh --flag` | `--flag` |",
        "```sh\nnew \\\n  --flag\n```",
        "- In a list:\n  ```bash\n  new --flag\n  ```",
        "```\nx = 1\npython new.py\n```",
    ],
)
def test_a_new_command_is_noticed(text):
    (command,) = manual.commands_of(text)
    assert plan_for(command) is None


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("furnished")
    manual.furnish(folder)
    return folder


@pytest.mark.parametrize("command", planned(Quick))
def test_a_quick_command_runs(command, halfulp, furnished):
    if mention := manual.mention_in(command):
        name, flags = mention
        listed = halfulp(*name.split(), "--help").stdout
        assert listed.startswith(f"halfulp {name} ")
        assert set(flags) <= set(listed.split())
        return
    shutil.copytree(furnished, halfulp.folder, symlinks=True, dirs_exist_ok=True)
    done = manual.run_in_shell(plan_for(command).command, halfulp.folder)
    assert done.stderr == ""
    assert done.returncode in (0, 1), done.stdout  # 1 is a verdict


@pytest.mark.parametrize("command", planned(RunBy))
def test_a_commands_own_test_is_there(command):
    path, name = plan_for(command).test.split("::")
    assert f"\ndef {name}" in (ROOT / "tests" / path).read_text()


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@functools.cache
def usage_of(name):
    """The lines of `./dev help` about one command, and the help of the script that it starts."""
    lines = re.findall(rf"^\./dev {name}\b.*", output_of(ROOT / "dev", "help"), re.MULTILINE)
    assert lines
    script = output_of(sys.executable, ROOT / SCRIPTS[name], "--help") if name in SCRIPTS else ""
    return " ".join([*lines, script])


@pytest.mark.parametrize("command", [c for c in COMMANDS if re.match(r"(\S+=\S+ )*\./dev ", c)])
def test_dev_has_the_command_with_its_flags_and_paths(command):
    name, *words = command.partition("./dev ")[2].split()
    assert set(re.findall(r"--[\w-]+", command)) <= set(re.findall(r"--[\w-]+", usage_of(name)))
    if name == "mutate" and not any(word.strip("[.]").isupper() for word in words):
        assert output_of(sys.executable, ROOT / SCRIPTS[name], *words, "--list")
    assert all((ROOT / word).exists() for word in words if re.fullmatch(r"[a-z]+/[\w./]+", word))
    if "-k" in words:
        assert list((ROOT / "tests").rglob(f"*{words[words.index('-k') + 1]}*.py"))


def test_the_packages_and_extras_to_install_are_known():
    ours = set(re.findall(r"[\w.+-]+", (ROOT / "dev").read_text()))
    extras = re.findall(r"^(\w+) = \[", (ROOT / "pyproject.toml").read_text(), re.MULTILINE)
    for command in planned(NotRun):
        assert set(command.partition("apt install")[2].split()) <= ours
        assert set(re.findall(r"\[(\w+)\]'", command)) <= set(extras)


def test_the_json_files_that_are_shown_are_the_examples():
    files = [json.loads(path.read_text()) for path in EXAMPLES.glob("*.json")]
    shown = [text for page in PAGES for _, text in blocks(page.read_text(), "json")]
    whole = [json.loads(text) for text in shown if text.startswith("{")]
    assert sorted(map(json.dumps, whole)) == sorted(map(json.dumps, files))


MY_MATMUL = """
static void my_matmul(const float *a, const int64_t *m, const float *b, const int64_t *n, float *y)
{
    for (int64_t i = 0; i < m[0] * n[1]; i++) {
        y[i] = 0;
        for (int64_t k = 0; k < m[1]; k++)
            y[i] += a[i / n[1] * m[1] + k] * b[k * n[1] + i % n[1]];
    }
}
"""


def test_the_c_example_passes_its_case(halfulp):
    ((_, shown),) = (block for page in PAGES for block in blocks(page.read_text(), "c"))
    a, b = np.random.default_rng(0).standard_normal((2, 5, 5), np.float32)
    case = make_model(halfulp, *one_node("MatMul", a, b), "c")
    source = f"#include <stdint.h>\n{MY_MATMUL}{shown}int main(void) {{ return !test(); }}\n"
    (halfulp.folder / "test.c").write_text(source.replace("CASE", case.name))
    subprocess.run("cc -Wall -Werror test.c && ./a.out", shell=True, cwd=halfulp.folder, check=True)


def test_the_readme_is_right_about_pytorch(halfulp):
    flags = ["--kernel", 3, "--stride", 2, "--ceil-mode", "--got", EXAMPLES / "torch.npy"]
    (result,) = halfulp.json("audit", "avg_pool2d", EXAMPLES / "x.npy", *flags)["results"]
    assert result["verdict"] == "rounding"
    assert f"on {result['elements'] - result['correctly_rounded']} elements" in PAGES[0].read_text()


def test_links_resolve_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)
    assert all(f"(docs/{page.name})" in PAGES[0].read_text() for page in PAGES[1:])
