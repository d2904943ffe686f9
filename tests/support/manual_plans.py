"""How each command of the manual is run, but for those of its console blocks."""

import re
from typing import NamedTuple


class Quick(NamedTuple):
    """test_docs.py runs it as this, in which \\g<0> is the command as written."""

    command: str = r"\g<0>"


class Slow(NamedTuple):
    """frameworks/test_manual_commands.py does, and finds `prints` in its output."""

    command: str
    prints: str = ""
    needs: str = "bash"


class RunBy(NamedTuple):
    """A test of its own runs it, with other paths and sizes."""

    test: str


class NotRun(NamedTuple):
    """Only its words are checked."""

    reason: str


def from_root(command=r"\g<0>", prints="", needs="bash"):
    return Slow(f'cd "$ROOT"; {command}', prints, needs)


def bench(part, only=""):
    return from_root(f"./dev bench {part} --only '{only}' --repeats 1 --threads 1", "|---|")


OWN_BUILD = "it needs a build of its own, which takes minutes"
INSTALLS = "frameworks/test_install.py::"
BROWSER = "--no-sandbox --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND'"
POOL = "avg_pool2d x.npy --kernel 3 --stride 2 --ceil-mode --got golden/examples/torch.npy"

# The first pattern that matches a whole command counts.
PLANS = {
    r"halfulp gpu --self-test": RunBy("cuda_check/test_kernels.py::test_the_self_test_passes"),
    r"(\w+=\S+ |for .* do )?halfulp .*": Quick(),
    r"python -m halfulp": Quick(r"\g<0> --version"),
    r"(python -m halfulp survey \w+)\S*": Quick(r"\1 --only IsNaN"),
    r"\./dev run( ARGS\.\.\.)?": from_root("./dev run ops", "conv2d"),
    r"\./dev build": from_root(),
    r"\./dev python SCRIPT": from_root("./dev python -c 'import halfulp'"),
    r"\./dev python tools/course.py": RunBy("test_course.py::test_running_the_cells_gives"),
    r"(\./dev python \S+/show.py) CAUSE": from_root(r"\1 ceil-mode --count 2", "ceil-mode"),
    r"\./dev python \S+/stretches.py": from_root(r"\g<0> 30", "| Graphs |"),
    r"\./dev python \S+/real_models.py \S+": from_root(prints="gpt2"),
    r"\./dev python \S+/survey_matrix.py": NotRun(
        "it rewrites a page, which -k survey_page checks"
    ),
    r".* -m frameworks.torch_models": from_root(r"\g<0> mobilenetv3", "same bits"),
    r"\./dev bench( sums| \[PART.*)?": bench("sums", "pool"),
    r"\./dev bench hard": bench("hard", "pool"),
    r"\./dev bench functions": bench("functions", "exp"),
    r"\./dev bench scale": bench("scale", "layernorm"),
    r"\./dev bench models.*": bench("models", "resnet"),
    r"\./dev bench failing.*": bench("failing", "pool"),
    r"\./dev bench python": bench("python", "pool"),
    r"\./dev bench reveal( --photo FILE)?": bench('reveal --photo "$FOLDER/photo.png"'),
    r"\./dev bundle": from_root(prints="bundle/ holds", needs="nvcc"),
    r"sh bundle/run( .*)?": RunBy("cuda_check/test_bundle.py::test_it_runs_every_step"),
    r"\./dev wheel( -Dcuda=disabled)?": RunBy(INSTALLS + "test_the_manylinux_wheel"),
    r"pip install \S+manylinux\S+": RunBy(INSTALLS + "test_the_manylinux_wheel"),
    r"pip install \.( -Csetup-args=-Dcuda=disabled)?": RunBy(INSTALLS + "test_from_the_checkout"),
    r"pip install git\+URL": RunBy(INSTALLS + "test_from_git"),
    r"pip install": RunBy(INSTALLS + "test_a_wheel_from_the_sdist"),
    r"pip install '\S+\[\w+\]'": NotRun("an extra only adds packages to `pip install .`"),
    r"sudo apt install .*": NotRun("it changes the machine, and ./dev installs the same"),
    r"meson setup build && (meson compile -C build)": Slow(
        r'meson setup build "$ROOT" && \1 --ninja-args=-n', "halfulp.1"
    ),
    r"meson setup build (-Dcuda=enabled)": Slow(r'meson setup build "$ROOT" \1', needs="nvcc"),
    r"sudo meson install .*": RunBy("api/test_install.py::test_the_example_builds"),
    r"cc golden/examples/mean.c .*": RunBy("api/test_install.py::test_the_example_builds"),
    r"ulimit -[dv]": Quick(),
    r"man halfulp": RunBy("cli/test_man_page.py::test_groff_has_no_warning"),
    r"polygraphy run --save-\w+": RunBy("frameworks/test_models.py::test_mean_drift"),
    r"HALFULP_TEST_ROUNDS=\d+ (build/tests/\w+)": from_root(r"HALFULP_TEST_ROUNDS=1 \1", "OK"),
    r"chromium (.*)": Slow(
        rf"halfulp audit {POOL} --html pool.html; chromium {BROWSER} --user-data-dir=user \1; ls",
        "shot.png",
    ),
    r"python3 -c .*shot.png.*": Slow(r"cp photo.png shot.png; \g<0>; ls docs/images", "page.png"),
    r"\.ci/run|\./dev lint|\./dev test( --frameworks)?( -k \w+| tests/\S+)?": NotRun(
        "it is what runs the tests"
    ),
    r"\./dev format": NotRun("it rewrites the sources; ./dev lint runs the same tools"),
    r"\./dev test --(arm|cc \w+|threads)|meson test": NotRun(OWN_BUILD),
    r"\./dev mutate --list": from_root(prints="radius-halved"),
    r"\./dev (mutate|coverage|fuzz)( .*)?": NotRun(OWN_BUILD),
    r"\./dev test --fresh": NotRun("it needs root, and installs a system"),
}

# What a quick command's placeholders stand for, and smaller sizes. The files are furnish()'s.
FILLINGS = {
    r"\[(--[^]]*)\]": r"\1",
    r"halfulp ARGS\.\.\.": "halfulp --version",
    r"ops NAME": "ops conv2d",
    r"orders numbers$": "orders numbers 1 2",
    r"make (NAME|full|core\|full\|SUITE\.json)": "make suite.json",
    r"make core$": "make core --only IsNaN -o cases",
    r"gpu MODEL INPUT\.\.\.": "gpu gpt2.onnx inputs.npz",
    r"MODEL INPUT\.\.\.": "model.onnx image.npy",
    r"CASE": "made/test_model_0",
    r"-o DIR": "-o cases",
    r"DIR": "made",
    r"RESULTS": "results",
    r"PATTERN|GLOB": "'*'",
    r"I/N": "1/1",
    r"--expect-fail FILE": "--expect-fail known.txt",
    r"--(html|junit) FILE": r"--\1 report.\1",
    r"(?<=[:x])\d+(?=x| |$)": "3",
}


def plan_for(command):
    """With the command that it runs written out. None if there is no plan."""
    for pattern, plan in PLANS.items():
        if not (found := re.fullmatch(pattern, command)):
            continue
        if isinstance(plan, RunBy | NotRun):
            return plan
        written = found.expand(plan.command)
        for placeholder, filling in FILLINGS.items() if isinstance(plan, Quick) else ():
            written = re.sub(placeholder, filling, written)
        return plan._replace(command=written)
    return None
