"""Whole models against ONNX Runtime. LEGEND says what is timed."""

import tempfile
from contextlib import ExitStack
from functools import partial

import machine
import numpy as np
import onnxruntime
import safetensors.numpy
from frameworks import dumps
from frameworks.real_models import model_folder
from markdown import at_most, header, paragraph
from measuring import MIB, median_times, peak_memory
from support.library import Job
from support.program import Program

MODELS = {"ResNet-50": "resnet50", "GPT-2": "gpt2", "GPT-2 with ReduceMean": "gpt2-reducemean"}

LEGEND = """\
ONNX Runtime's time is one float32 run of the unmarked model in an open, fully optimised session.
halfulp's is one hu_job_eval or hu_job_audit of an open job, with its JSON report: that reads the
inputs and the dump (safetensors, from the page cache), and writes no file. "With loading" also
opens and closes the job or the session. Peak memory is that of the same command as a process, and
counts the mapped model and dump."""


def write_dumps(model, inputs, folder):
    """ONNX Runtime's, of every layer and of the final outputs."""
    marked = f"{folder}/marked.onnx"
    Program(folder)("mark", model, "-o", marked).check_returncode()
    paths = {"audit, every layer": f"{folder}/every", "audit, final outputs": f"{folder}/final"}
    for source, path in zip([marked, model], paths.values(), strict=True):
        safetensors.numpy.save_file(dumps.run(source, inputs, optimise=True), path)
    return paths


class Task:
    """An audit of `dump`, or an evaluation if there is none."""

    def __init__(self, folder, dump, threads):
        self.model, self.inputs = str(folder / "model.onnx"), str(folder / "inputs.npz")
        self.dump = dump
        self.threads = threads

    def open(self):
        job = Job(self.model, threads=self.threads)
        job.call("hu_job_add_input_source", job.job, self.inputs.encode())
        if self.dump:
            job.call("hu_job_add_got_source", job.job, self.dump.encode())
        return job

    def run(self, job):
        if self.dump:
            assert job.report("hu_job_audit")["verdict"] == "rounding"
        else:
            job.run()

    def open_and_run(self):
        with self.open() as job:
            self.run(job)

    def peak_memory(self, scratch):
        command = ["audit", "--got", self.dump] if self.dump else ["eval", "-o", f"{scratch}/y.npz"]
        return peak_memory(*command, self.model, self.inputs, f"--threads={self.threads}")


def measure(title, threads, repeats):
    folder = model_folder(MODELS[title])
    model, inputs = folder / "model.onnx", dict(np.load(folder / "inputs.npz"))
    open_session = partial(dumps.open_session, model, optimise=True, threads=threads)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as jobs:
        paths = {"eval": None} | write_dumps(model, inputs, scratch)
        tasks = {name: Task(folder, path, threads) for name, path in paths.items()}
        session = open_session()
        calls = [lambda: session.run(None, inputs), lambda: open_session().run(None, inputs)]
        for task in tasks.values():
            calls += [partial(task.run, jobs.enter_context(task.open())), task.open_and_run]
        theirs, theirs_loading, *ours = median_times(calls, repeats)
        for (name, task), alone, loading in zip(tasks.items(), ours[::2], ours[1::2], strict=True):
            print(
                f"| {title} | {name} | {1e3 * alone:.0f} | {1e3 * theirs:.1f} "
                f"| {alone / theirs:.1f} | {1e3 * loading:.0f} | {1e3 * theirs_loading:.0f} "
                f"| {task.peak_memory(scratch) / MIB:.0f} |",
                flush=True,
            )
    return dict(zip(tasks, ours[::2], strict=True)), theirs


def run(settings):
    titles, threads, repeats = settings.choose(MODELS), settings.threads, settings.repeats or 5
    if not titles:
        return
    header(
        *("Model", "Task", "halfulp, ms", "ONNX Runtime, ms", "Ratio"),
        *("halfulp with loading, ms", "ONNX Runtime with loading, ms", "Peak MiB"),
    )
    evals, audits = {}, {}
    for title in titles:
        ours, theirs = measure(title, threads, repeats)
        evals[title], audits[title] = ours["eval"] / theirs, ours["audit, final outputs"]
    version = f"ONNX Runtime {onnxruntime.__version__}"
    paragraph(machine.conditions(threads, repeats, version), LEGEND)
    at_most(4, "eval / ONNX Runtime", evals)
    at_most(60, "Seconds for an audit of the final outputs", audits)
