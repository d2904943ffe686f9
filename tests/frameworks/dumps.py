"""Layer dumps of the real models from ONNX Runtime, honest or with one faulty node."""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper


def open_session(model, optimise, threads=0):
    """`model` is a path, or a model's bytes."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run(model, inputs, optimise):
    """The outputs, by name."""
    session = open_session(model, optimise)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


class Patient:
    """One node of a model, to be made faulty. Its outputs keep their names, so that later nodes
    inherit the fault and a dump shows nothing of what was added."""

    def __init__(self, path, kind, position):
        self.model = onnx.load(path)
        self.node = [node for node in self.model.graph.node if node.op_type == kind][position]
        self.added = 0

    def fresh_name(self):
        self.added += 1
        return f"planted{self.added}"

    def add(self, kind, *inputs, output=None, **attributes):
        """ONNX Runtime sorts the nodes itself, so a new one can come last."""
        output = output or self.fresh_name()
        self.model.graph.node.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value):
        return self.add("Constant", value=numpy_helper.from_array(np.float32(value)))

    def tf32(self, x):
        """Veltkamp's splitting rounds to the nearest number of 11 bits."""
        scaled = self.add("Mul", x, self.constant(2**13 + 1))
        return self.add("Sub", scaled, self.add("Sub", scaled, x))

    def change_output(self, change):
        name, self.node.output[0] = self.node.output[0], self.fresh_name()
        self.add("Identity", change(self.node.output[0]), output=name)


def tf32_inputs(patient):
    patient.node.input[:2] = [patient.tf32(name) for name in patient.node.input[:2]]


def short_output(patient):
    """Eleven bits, as from a kernel that works in float16."""
    patient.change_output(patient.tf32)


def no_bias(patient):
    del patient.node.input[2]


def scaled(factor):
    def plant(patient):
        patient.change_output(lambda y: patient.add("Mul", y, patient.constant(factor)))

    return plant


def attribute(name, value):
    def plant(patient):
        (old,) = [each for each in patient.node.attribute if each.name == name]
        old.CopyFrom(helper.make_attribute(name, value))

    return plant
