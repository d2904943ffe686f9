"""Times halfulp against PyTorch, ONNX Runtime, MPFR and the machine's limits, in one run and on the
same threads. It prints Markdown, and under each table the targets that were met and missed."""

import argparse
import importlib
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "tests"), str(ROOT / "build" / "python")]

# Each part's module, and what it times.
PARTS = {
    "sums": ("sums", "convolutions, matmul, means and a pool"),
    "hard": ("hard", "the same on hard data"),
    "functions": ("functions", "functions, against PyTorch in float64"),
    "scale": ("scale", "time and memory at ten times the size"),
    "models": ("networks", "ResNet-50 and GPT-2, against ONNX Runtime"),
    "failing": ("failing", "audits that fail, against those that pass"),
    "python": ("binding", "calls from Python, against calls from C"),
    "reveal": ("reveal", "the uncovering of the libraries' orders"),
    "golden": ("suite", "the making of the suite core"),
}


class Settings(argparse.Namespace):
    has_chosen = False

    def choose(self, by_name):
        chosen = {name: each for name, each in by_name.items() if self.only in name.lower()}
        self.has_chosen |= bool(chosen)
        return chosen


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def make_parser():
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="parts:\n" + "\n".join(f"  {name:11}{what}" for name, (_, what) in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="all, if none is named")
    add("--only", default="", type=str.lower, metavar="TEXT", help="workloads with it in the name")
    add("--threads", type=positive, default=len(os.sched_getaffinity(0)), metavar="N")
    add("--repeats", type=positive, metavar="N", help="each part has its own default")
    add("--photo", type=Path, metavar="FILE", help="for reveal: an RGB image to convolve")
    return parser


def main():
    parser = make_parser()
    settings = parser.parse_intermixed_args(namespace=Settings())
    for name in settings.parts:
        if name not in PARTS:
            parser.error(f"{name!r} is not one of the parts: {', '.join(PARTS)}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy's threads would spin beside the contenders
    torch = importlib.import_module("torch")
    for name in settings.parts or PARTS:
        torch.set_num_threads(settings.threads)
        print(f"## {name.capitalize()}\n", flush=True)
        importlib.import_module(PARTS[name][0]).run(settings)
        print()
    if settings.only and not settings.has_chosen:
        parser.error(f"no workload there has {settings.only!r} in its name")


if __name__ == "__main__":
    main()
