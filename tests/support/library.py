"""The shared library through ctypes, for tests with many cases or with strided inputs."""

import ctypes
import json
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_void_p

import numpy as np
from support.program import PROGRAM

BFLOAT16 = np.dtype("V2")
DTYPES = [np.dtype(name) for name in ("f4", "f8", "f2", "V2", "i1", "i2", "i4", "i8")] + [
    np.dtype(name) for name in ("u1", "u2", "u4", "u8", "?")
]

_library = ctypes.CDLL(str(PROGRAM.parent / "libhalfulp.so"))
for _name, _result in {
    "hu_context_new": c_void_p,
    "hu_context_error": c_char_p,
    "hu_report_text": c_char_p,
    "hu_tensor_data": c_void_p,
    "hu_tensor_shape": POINTER(c_int64),
}.items():
    getattr(_library, _name).restype = _result


class LibraryError(Exception):
    pass


def option_text(value):
    if isinstance(value, (tuple, list)):
        return ",".join(map(str, value))
    return str(value)


class Job(ExitStack):
    """Keywords are flags, with underscores for dashes."""

    def __init__(self, operator, *inputs, **options):
        super().__init__()
        self.context = c_void_p(_library.hu_context_new(None))
        self.callback(_library.hu_context_free, self.context)
        subject = operator and operator.encode()
        self.job = self.make(_library.hu_job_free, "hu_job_new", self.context, subject)
        for name, value in options.items():
            if value is not None:
                self.call("hu_job_set", self.job, name.encode(), option_text(value).encode())
        for array in inputs:
            self.call("hu_job_add_input", self.job, None, self.wrap(array))

    def call(self, function, *arguments):
        if getattr(_library, function)(*arguments) != 0:
            raise LibraryError(_library.hu_context_error(self.context).decode())

    def make(self, free, function, *arguments):
        handle = c_void_p()
        self.call(function, *arguments, byref(handle))
        self.callback(free, handle)
        return handle

    def wrap(self, array):
        array = np.asarray(array)
        self.callback(lambda kept: None, array)
        numbers = c_int64 * array.ndim
        return self.make(
            _library.hu_tensor_free,
            "hu_tensor_wrap",
            self.context,
            c_int(DTYPES.index(array.dtype)),
            c_int(array.ndim),
            numbers(*array.shape),
            numbers(*(stride // array.itemsize for stride in array.strides)),
            c_void_p(array.ctypes.data),
        )

    def report(self, function, *arguments):
        report = self.make(_library.hu_report_free, function, self.job, *arguments)
        return json.loads(_library.hu_report_text(report, 1))

    def run(self):
        return self.report("hu_job_eval", None)

    def output(self, name=None):
        name = name and name.encode()
        tensor = self.make(_library.hu_tensor_free, "hu_job_output", self.job, name)
        shape = _library.hu_tensor_shape(tensor)[: _library.hu_tensor_rank(tensor)]
        array = np.empty(shape, DTYPES[_library.hu_tensor_dtype(tensor)])
        ctypes.memmove(array.ctypes.data, _library.hu_tensor_data(tensor), array.nbytes)
        return array

    def judge(self, got):
        self.call("hu_job_add_got", self.job, None, self.wrap(got))
        (result,) = self.report("hu_job_audit")["results"]
        return result

    def page(self, **gots):
        """The HTML report on results by label."""
        for label, got in gots.items():
            self.call("hu_job_add_got", self.job, label.encode(), self.wrap(got))
        _library.hu_job_want_page(self.job)
        report = self.make(_library.hu_report_free, "hu_job_audit", self.job)
        return _library.hu_report_text(report, 2).decode()


def evaluate(operator, *inputs, **options):
    with Job(operator, *inputs, **options) as job:
        job.run()
        return job.output()


def audit(operator, *inputs, got, **options):
    with Job(operator, *inputs, **options) as job:
        return job.judge(got)
