"""Golden cases as their consumers meet them: made by the program, read with NumPy."""

import functools
import json
import re

import ml_dtypes
import numpy as np
from support import models
from support.program import ROOT, Program


@functools.cache
def documented():
    """What the Python blocks of the consumers' page define."""
    names = {"__name__": __name__}
    page = (ROOT / "docs/golden-consumers.md").read_text()
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    return names


def storable(array):
    return array.view("V2") if array.dtype == ml_dtypes.bfloat16 else array


class Case:
    """One in the npy format."""

    def __init__(self, folder):
        self.folder = folder
        self.name = folder.name
        self.about = json.loads((folder / "data.json").read_text())
        self.operator = self.about["operator"]
        self.output = self.about["outputs"][0]

    def load(self, listed, key="file"):
        return np.load(self.folder / listed[key]).view(listed["dtype"])

    @functools.cached_property
    def inputs(self):
        return {one["name"]: self.load(one) for one in self.about["inputs"]}

    @functools.cached_property
    def operands(self):
        named = {one["name"]: self.load(one) for one in self.about["constants"]} | self.inputs
        return [named.get(name) for name in self.about["operands"]]

    @functools.cached_property
    def expected(self):
        return [self.load(output) for output in self.about["outputs"]]

    def passes(self, results):
        """By the shipped limits alone."""
        with np.errstate(all="ignore"):
            return documented()["passes"](self.folder, results)

    def hand_in(self, results_folder, results):
        (results_folder / self.name).mkdir(parents=True, exist_ok=True)
        for k, result in enumerate(results):
            np.save(results_folder / self.name / f"output_{k}.npy", storable(result))


def make(program, folder, *arguments):
    """The folders of the cases."""
    done = program("golden", "make", *arguments, "-o", folder)
    assert done.returncode == 0, done.stderr
    return sorted(path.parent for path in (program.folder / folder).glob("*/data.json"))


def make_model(program, model, inputs, form="npy", folder="cases"):
    (case,) = make(program, folder, *models.save(program, model, inputs), "--format", form)
    return Case(case)


@functools.cache
def _core(base, form):
    return [Case(case) for case in make(Program(base), f"core_{form}", "core", "--format", form)]


def core(tmp_path_factory, form="npy"):
    """Made once for all tests."""
    return _core(tmp_path_factory.getbasetemp(), form)
