"""Prints rows of the table in docs/evidence.md with their misses, or one trial's whole report."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
from audit.injection import trials
from support.library import option_text
from support.program import Program


def show_trial(cause, seed, folder):
    """Leaves the arrays in the folder, and prints the command that audits them."""
    folder.mkdir(parents=True, exist_ok=True)
    program, trial = Program(folder), trials.draw(cause, seed)
    problem = trial.problem
    words = ["audit", problem.operator]
    words += [program.save(f"input{i}.npy", x) for i, x in enumerate(problem.inputs())]
    flags = {name: value for name, value in problem.flags().items() if value is not None}
    words += [f"--{name.replace('_', '-')}={option_text(flags[name])}" for name in flags]
    words += ["--got", program.save("got.npy", trial.got)]
    done = program(*words)
    print(f"{trial}\n\ncd {folder} && halfulp {' '.join(words)}\n{done.stdout}{done.stderr}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("causes", nargs="*", metavar="CAUSE", help="all unless given")
    parser.add_argument("--count", type=int, default=trials.COUNT)
    parser.add_argument("--seed", type=int, help="of one trial")
    parser.add_argument("--folder", type=Path, default=Path("build/trial"))
    arguments = parser.parse_args()
    if unknown := set(arguments.causes) - set(trials.FAULTS):
        parser.error(f"no fault is called {unknown.pop()}; there are {', '.join(trials.FAULTS)}")
    np.seterr(all="ignore")
    for cause in arguments.causes or trials.FAULTS:
        if arguments.seed is not None:
            show_trial(cause, arguments.seed, arguments.folder)
        else:
            tally, flawed = trials.run(cause, arguments.count)
            print(trials.table_row(cause, tally), *flawed, sep="\n", flush=True)


if __name__ == "__main__":
    main()
