"""Bad usage gets one line that names the flag or file and the cause, and writes nothing."""

import shlex

import numpy as np
import pytest

CONV = "eval -o y.npy conv2d normal:1x3x8x8 normal:4x3x3x3"
POOL = "eval -o y.npy avg_pool2d normal:1x3x8x8"
SLICE = "eval -o y.npy strided_slice normal:4x4"
AUDIT = "audit reduce_sum normal:4x4 --axes 0"

BAD_USAGE = [
    ("", "name a command"),
    ("evaluate", "no command 'evaluate'"),
    ("eval", "name an operator"),
    ("eval conv2 -o y.npy", "did you mean conv2d?"),
    ("eval reduce_sum normal:3", "-o is missing"),
    ("eval reduce_sum normal:3 -o - --json=x", "--json takes true or false"),
    (f"{CONV} -o z.npy", "-o is given twice"),
    (f"{CONV} --strid 2", "did you mean --stride?"),
    (f"{CONV} -stride 2", "no flag -stride"),
    (f"{CONV} --kernel 3", "conv2d has no option --kernel"),
    (f"{CONV} --got y.npy", "--got belongs to audit"),
    (f"{CONV} --precision tf32", "--precision belongs to audit"),
    (f"{CONV} --other-rows=3", "eval has no option --other-rows"),
    (f"{CONV} --stride 0", "--stride: 0 is too small"),
    (f"{CONV} --stride 1.5", "--stride: '1.5' is not a list"),
    (f"{CONV} --stride 1,2,3", "--stride takes 1 or 2 numbers"),
    (f"{CONV} --padding 1,2,3", "--padding takes 1, 2 or 4 numbers"),
    (f"{CONV} --padding -1", "--padding: -1 is too small"),
    (f"{CONV} --padding full", "--padding: 'full' is not one of valid|same|same_lower"),
    (f"{CONV} --dilation 4", "the kernel spans 9 along the height"),
    (f"{CONV} --groups 3", "4 output channels do not divide into 3 groups"),
    (f"{CONV} --layout nhwc", "try --layout nchw"),
    (f"{CONV} --engine exact", "--engine: 'exact' is not one of fast|mpfr"),
    (f"{CONV} --threads 0", "--threads: 0 is too small"),
    (f"{CONV} --max-memory lots", "--max-memory: 'lots' is not a size"),
    (f"{CONV} --out-dtype int8", "--out-dtype needs a float type"),
    (f"{CONV} normal:3", "b has the shape [3], but needs [4]"),
    (f"{CONV} normal:4 normal:4", "'normal:4' is one input too many: conv2d takes x, w, b"),
    (f"{CONV} normal:4:float64", "x is float32 but b is float64"),
    (f"{CONV} biass=normal:4", "'biass' is not an input"),
    (f"{CONV} b=normal:4 bias=normal:4", "the input b is given twice"),
    (f"{CONV} misspelt.npz", "misspelt.npz: 'biass' is not an input"),
    (f"{CONV} b=misspelt.npz", "misspelt.npz: no tensor is named b; it holds biass, scale"),
    ("eval -o y.npy conv2d normal:1x3x8x8", "the input w is missing"),
    ("eval -o y.npy conv2d normal:3x8x8 normal:4x3x3x3", "add a batch axis"),
    ("eval -o y.npy conv2d normal:1x3x8x8 normal:4x3x3", "w has the shape [4,3,3]"),
    (POOL, "--kernel is missing"),
    (f"{POOL} --kernel 2 --ceil-mode=maybe", "--ceil-mode: 'maybe' is neither true nor false"),
    (f"{POOL} --kernel 2 --divisor-override 0", "--divisor-override cannot be 0"),
    (f"{POOL} --kernel 2 --ceil-mode false", "--ceil-mode is a switch: write =true or =false"),
    (f"{SLICE} --index [1,2]", "could be a list of rows"),
    (SLICE, "give --index, or --begin and --end"),
    (f"{SLICE} --index ::0", "--index: the step on axis 0 is 0"),
    (f"{SLICE} --index 1:2:3:4", "--index: cannot read '1:2:3:4' at character 6"),
    (f"{SLICE} --index 0,4", "index 4 is out of range for axis 1"),
    (f"{SLICE} --index 0 --begin 1", "--index cannot be combined with --begin"),
    (f"{SLICE} --begin 0,0 --end 1", "--begin has 2 entries, but --end has 1"),
    (f"{SLICE} --index 0 --out-dtype float16", "a move keeps every bit"),
    ("eval -o y.npy reduce_sum normal:4x4 --axes 2", "--axes: x [4,4] has no axis 2"),
    ("eval -o y.npy reduce_sum normal:4x4 --axes 1,-1", "--axes names axis 1 twice"),
    ("eval -o y.npy global_avg_pool 'int(0,9):4'", "x is int64, but needs a float type"),
    ("eval -o y.npy matmul normal:2x3 normal:4x5", "has 3 columns, but b [4,5] has 4 rows"),
    ("eval -o y.npy matmul normal:2x1x1 normal:3x1x1", "do not broadcast"),
    (AUDIT, "give --got"),
    (f"{AUDIT} --got absent.npy", "absent.npy"),
    (f"{AUDIT} --got normal:4:float64", "pass --out-dtype float64"),
    (f"{AUDIT} --got misspelt.npz", "no tensor is named y"),
    (f"{AUDIT} --got a=normal:4 --got a=uniform:4", "the label 'a' is used twice"),
    (f"{AUDIT} --got a=normal:4 --precision b=tf32", "--precision: no --got has the label 'b'"),
    (f"{AUDIT} --got normal:4 --precision int8", "--precision: 'int8' is not one of"),
    (f"{AUDIT} --got normal:4 --accumulate tf32", "--accumulate: 'tf32' is not one of"),
    (f"{AUDIT} --got normal:4 --allow anything", "--allow: 'anything' is not one of the causes"),
    ("diff normal:4", "give two files"),
    ("diff normal:4 normal:4 --stride=2", "no option --stride"),
]

CANNOT_BE_DONE = [
    ("eval -o y.npy max_pool2d normal:4", "'max_pool2d' is not an operator"),
    ("eval -o y.npy lstm normal:4", "'lstm' is not an operator that halfulp has"),
    (f"{CONV} --padding 2000000000", "over the limit"),
    (f"{CONV} --padding 2147483648", "--padding 2147483648 is over the limit"),
    (f"{CONV} --padding 1000 --max-memory 10M", "--max-memory"),
    (f"{SLICE} --index {'None,' * 15}", "over the limit of 16 axes"),
]


@pytest.mark.parametrize(
    ("command", "message", "code"),
    [(*case, 2) for case in BAD_USAGE] + [(*case, 3) for case in CANNOT_BE_DONE],
)
def test_message(halfulp, command, message, code):
    np.savez(halfulp.folder / "misspelt.npz", biass=np.float32([1]), scale=np.float32([1]))
    assert message in halfulp.error(*shlex.split(command), code=code)
    assert [path.name for path in halfulp.folder.iterdir()] == ["misspelt.npz"]
