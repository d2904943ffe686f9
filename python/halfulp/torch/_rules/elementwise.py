"""Elementwise operators, with PyTorch's type promotion."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .._formula import (
    Formula,
    Settled,
    Term,
    by_value,
    cast,
    convert,
    expand,
    is_narrow,
    where,
    working_type,
)
from .table import RULES, Call, Check, Meaning, Reading, UnjudgedError, rule, stepwise


def is_scalar(operand: Any) -> bool:
    return not isinstance(operand, Tensor) or operand.dim() == 0


def promoted(a: Any, b: Any) -> torch.dtype:
    return torch.result_type(a, b)


def floating(dtype: torch.dtype) -> torch.dtype:
    """What an operator with a float result computes in."""
    return dtype if dtype.is_floating_point else torch.get_default_dtype()


def widened(operand: Any, dtype: torch.dtype) -> Tensor:
    """In the working type. A scalar goes there at once, without being rounded to 16 bits."""
    return convert(operand if is_scalar(operand) else operand.to(dtype), working_type(dtype))


def binary(name: str, dtype: torch.dtype, a: Any, b: Any, **flags: Any) -> list[Formula]:
    """Some 16-bit kernels round a scalar operand first, and some do not."""
    readings = [Formula(name, convert(a, dtype), convert(b, dtype), **flags)]
    if working_type(dtype) != dtype and (is_scalar(a) or is_scalar(b)):
        readings.append(Formula(name, widened(a, dtype), widened(b, dtype), out=dtype, **flags))
    return readings


def fused(dtype: torch.dtype, formula: Callable[..., Formula], *operands: Any) -> list[Formula]:
    """A formula of several steps: in the working type, or with each step rounded to 16 bits."""
    readings = [formula(*(widened(operand, dtype) for operand in operands))]
    if working_type(dtype) != dtype:
        readings.append(formula(*(convert(operand, dtype) for operand in operands)))
    return readings


@rule("add sub rsub")
def add(c: Call) -> Meaning:
    a, b = (c.other, c.x) if c.name == "rsub" else (c.x, c.other)
    dtype = promoted(a, b)
    name = c.name.removeprefix("r")
    if dtype == torch.bool:
        return Formula("or", convert(a, dtype), Formula("and", convert(b, dtype), bool(c.alpha)))
    if c.alpha == 1:
        return Check(binary(name, dtype, a, b))
    return Check(
        fused(dtype, lambda a, b, k: Formula(name, a, Formula("mul", b, k)), a, b, c.alpha)
    )


@rule("mul")
def mul(c: Call) -> Meaning:
    dtype = promoted(c.x, c.other)
    return Check(binary("and" if dtype == torch.bool else "mul", dtype, c.x, c.other))


def floor_divide(a: Tensor, b: Tensor) -> Formula:
    """Python's: what is left after the remainder divides without one."""
    if not a.is_floating_point():
        rest = Formula("mod", a, b, fmod=True)
        falls = Formula("not", Formula("equal", rest, Formula("mod", a, b)))
        return Formula("div", a, b) - cast(falls, a.dtype)
    rest = Formula("mod", a, b, fmod=True)
    whole = Formula("sub", a, rest) / b
    whole = Formula("round", where(changes_sign(rest, b), whole - 1, whole))
    return where(Formula("equal", b, 0), Formula("div", a, b), whole)


def changes_sign(rest: Formula, b: Tensor) -> Formula:
    differs = Formula("xor", Formula("less", rest, 0), Formula("less", b, 0))
    return Formula("and", differs, Formula("not", Formula("equal", rest, 0)))


def truncate(x: Term) -> Formula:
    return by_value(where(Formula("less", x, 0), Formula("ceil", x), Formula("floor", x)))


@rule("div floor_divide")
def div(c: Call) -> Meaning:
    a, b = c.x, c.other
    dtype = promoted(a, b)
    if c.name == "floor_divide" or c.rounding_mode == "floor":
        return Check(fused(dtype, floor_divide, a, b))
    if c.rounding_mode is None:
        dtype = floating(dtype)
    readings = binary("div", dtype, a, b)
    if is_scalar(b) and dtype.is_floating_point:
        # On CUDA, a scalar is inverted on the host.
        inverse = Settled("reciprocal", convert(b, torch.float64), out=working_type(dtype))
        readings.append(Formula("mul", widened(a, dtype), inverse, out=dtype))
    if c.rounding_mode == "trunc" and dtype.is_floating_point:
        wide = Settled("div", widened(a, dtype), widened(b, dtype))
        quotients = [wide, *(Settled(r.name, *r.inputs, out=dtype) for r in readings)]
        readings = [truncate(quotient) for quotient in quotients]
    return Check(readings)


@rule("fmod remainder")
def remainder(c: Call) -> Meaning:
    dtype = promoted(c.x, c.other)
    if c.name == "fmod" or not dtype.is_floating_point:
        return Check(binary("mod", dtype, c.x, c.other, fmod=c.name == "fmod"))

    def formula(a: Tensor, b: Tensor) -> Formula:
        rest = Formula("mod", a, b, fmod=True)
        return where(changes_sign(rest, b), rest + b, rest)

    return Check(fused(dtype, formula, c.x, c.other))


@rule("pow")
def power(c: Call) -> Meaning:
    dtype = promoted(c.x, c.exponent)
    plain, *others = binary("pow", dtype, c.x, c.exponent)
    if not isinstance(c.exponent, Tensor) and c.exponent in (3, -2):
        return stepwise(plain)
    if not isinstance(c.exponent, Tensor) and c.exponent in (0.5, -0.5):
        # A root differs from a power at -0 and -Inf.
        x = c.x.to(dtype)
        others.append(Formula("sqrt", x) if c.exponent > 0 else inverse_root(x))
    return Check([plain, *others])


def inverse_root(x: Tensor) -> Formula:
    """As a power where that is the same, since a power is judged element by element."""
    if is_narrow(x.dtype) or x.signbit().any():
        return Formula("reciprocal", Formula("sqrt", x))
    return Formula("pow", x, -0.5)


@rule("rsqrt")
def rsqrt(c: Call) -> Meaning:
    return inverse_root(c.x.to(c.x.dtype if c.x.is_floating_point() else c.y.dtype))


@rule("maximum minimum")
def extreme(c: Call) -> Meaning:
    dtype = promoted(c.x, c.other)
    name = {"max": "or", "min": "and"}[c.name[:3]] if dtype == torch.bool else c.name[:3]
    return Formula(name, c.x.to(dtype), c.other.to(dtype))


@rule("clamp clamp_min clamp_max hardtanh")
def clamp(c: Call) -> Meaning:
    low, high = (c.min_val, c.max_val) if c.name == "hardtanh" else (c.min, c.max)
    dtype = torch.uint8 if c.y.dtype == torch.bool else c.y.dtype
    result: Term = c.x.to(dtype)
    for name, bound in (("max", low), ("min", high)):
        if bound is not None:
            result = bounded = Formula(name, result, convert(bound, dtype))
    return bounded


@rule("eq ne lt le gt ge")
def comparison(c: Call) -> Meaning:
    names = {"lt": "less", "le": "less_or_equal", "gt": "greater", "ge": "greater_or_equal"}
    dtype = promoted(c.x, c.other)
    dtype = torch.uint8 if dtype == torch.bool else dtype
    readings = binary(names.get(c.name, "equal"), dtype, c.x, c.other)
    return Check([Formula("not", r) for r in readings] if c.name == "ne" else readings)


@rule("logical_and logical_or logical_xor logical_not")
def logical(c: Call) -> Meaning:
    operands = [cast(x, torch.bool) for x in (c.x, c.other) if x is not None]
    return Formula(c.name.removeprefix("logical_"), *operands)


@rule("bitwise_and bitwise_or bitwise_xor bitwise_not")
def bitwise(c: Call) -> Meaning:
    dtype = c.x.dtype if c.other is None else promoted(c.x, c.other)
    name = c.name.removeprefix("bitwise_") if dtype == torch.bool else c.name
    return Formula(name, *(convert(x, dtype) for x in (c.x, c.other) if x is not None))


@rule("isnan isinf isposinf isneginf")
def is_special(c: Call) -> Meaning:
    x = c.x.to(floating(c.x.dtype))
    if c.name == "isnan":
        return Formula("is_nan", x)
    signs = {"detect_negative": c.name != "isposinf", "detect_positive": c.name != "isneginf"}
    return Formula("is_inf", x, out=None, **signs)


@rule("reciprocal sqrt exp log sin cos erf tanh sigmoid")
def function(c: Call) -> Meaning:
    return Formula(c.name, c.x.to(c.x.dtype if c.x.is_floating_point() else c.y.dtype))


@rule("neg abs sign sgn relu floor ceil round trunc")
def exact_function(c: Call) -> Meaning:
    if c.decimals:
        raise UnjudgedError("halfulp rounds only to whole numbers")
    rounds = c.name in ("floor", "ceil", "round", "trunc")
    if c.x.dtype == torch.bool or (rounds and not c.x.is_floating_point()):
        return Formula("identity", c.x)
    return truncate(c.x) if c.name == "trunc" else Formula(c.name.replace("sgn", "sign"), c.x)


@rule("gelu")
def gelu(c: Call) -> Meaning:
    return Formula("gelu", c.x, approximate=c.approximate)


@rule("hardswish")
def hardswish(c: Call) -> Meaning:
    return Formula("hard_swish", c.x)


@rule("hardsigmoid")
def hardsigmoid(c: Call) -> Meaning:
    """halfulp's own has a float32 slope. PyTorch's CUDA kernel has that for float64 too."""
    formula = Formula("hard_sigmoid", c.x)
    if c.x.dtype != torch.float64:
        return formula
    return Check([Formula("clip", Formula("add", c.x, 3), 0, 6) / 6, formula])


@rule("leaky_relu _prelu_kernel")
def leaky_relu(c: Call) -> Meaning:
    slope = c.negative_slope if c.weight is None else c.weight
    return Check(binary("prelu", c.x.dtype, c.x, slope))


@rule("threshold")
def threshold(c: Call) -> Meaning:
    is_low = binary("less_or_equal", c.x.dtype, c.x, c.threshold)
    return Check([by_value(where(condition, c.value, c.x)) for condition in is_low])


@rule("nan_to_num")
def nan_to_num(c: Call) -> Meaning:
    if not c.x.is_floating_point():
        return Formula("identity", c.x)
    largest = torch.finfo(c.x.dtype).max
    result = where(Formula("is_nan", c.x), c.nan or 0, c.x)
    for sign, given in ((1, c.posinf), (-1, c.neginf)):
        value = sign * largest if given is None else given
        result = where(Formula("equal", c.x, sign * math.inf), value, result)
    return result


def log1p(x: Term) -> Formula:
    """Kahan's form, in which the rounding of 1 + x cancels."""
    u = Formula("add", x, 1)
    general = Formula("log", u) * Formula("div", x, u - 1)
    is_plain = Formula("or", Formula("equal", u, 1), Formula("equal", u, math.inf))
    return where(is_plain, x, general)


def expm1(x: Term) -> Formula:
    """Kahan's form near 0, in which the rounding of exp(x) cancels."""
    u = Formula("exp", x)
    near = where(Formula("equal", u, 1), x, (u - 1) * Formula("div", x, Formula("log", u)))
    return where(Formula("less", Formula("abs", x), 1), near, u - 1)


def softplus(x: Term) -> Formula:
    return log1p(Formula("exp", x))


def log_sigmoid(x: Tensor) -> Formula:
    return Formula("min", x, 0) - softplus(Formula("neg", Formula("abs", x)))


COMPOSED: dict[str, Callable[[Tensor], Formula]] = {
    "silu": lambda x: Formula("sigmoid", x) * x,
    "mish": lambda x: Formula("tanh", softplus(x)) * x,
    "log_sigmoid_forward": log_sigmoid,
    "log1p": log1p,
    "expm1": expm1,
    "log2": lambda x: Formula("log", x) / Formula("log", convert(2, x.dtype)),
    "log10": lambda x: Formula("log", x) / Formula("log", convert(10, x.dtype)),
    "exp2": lambda x: Formula("pow", 2, x),
    "tan": lambda x: Formula("sin", x) / Formula("cos", x),
    "frac": lambda x: Formula("sub", x, truncate(x)),
}


def composed(c: Call) -> Meaning:
    dtype = c.x.dtype if c.x.is_floating_point() else c.y.dtype
    return Check(fused(dtype, COMPOSED[c.name], c.x))


RULES.update(dict.fromkeys(COMPOSED, composed))


@rule("softplus")
def scaled_softplus(c: Call) -> Meaning:
    def formula(x: Tensor) -> Formula:
        scaled = Formula("mul", x, c.beta)
        return where(Formula("greater", scaled, c.threshold), x, softplus(scaled) / c.beta)

    return Check(fused(c.x.dtype, formula, c.x))


@rule("elu celu")
def elu(c: Call) -> Meaning:
    """Some kernels take exp(x) - 1 as it is written."""
    scale, input_scale = (1, 1 / c.alpha) if c.name == "celu" else (c.scale, c.input_scale)
    x = widened(c.x, c.x.dtype)
    scaled = Formula("mul", x, input_scale)
    tails = expm1(scaled), Formula("exp", scaled) - 1
    is_positive = Formula("greater", x, 0)
    return Check([where(is_positive, x, tail * c.alpha) * scale for tail in tails])


@rule("glu")
def glu(c: Call) -> Meaning:
    return Check(fused(c.x.dtype, lambda a, b: Formula("sigmoid", b) * a, *c.x.chunk(2, c.dim)))


@rule("addcmul addcdiv")
def addcmul(c: Call) -> Meaning:
    def formula(x: Tensor, a: Tensor, b: Tensor, value: Tensor) -> Formula:
        return Formula("add", x, Formula(c.name[-3:], Formula("mul", value, a), b))

    dtype = torch.promote_types(promoted(c.x, c.tensor1), promoted(c.x, c.tensor2))
    return Check(fused(dtype, formula, c.x, c.tensor1, c.tensor2, c.value))


@rule("lerp")
def lerp(c: Call) -> Meaning:
    """From the nearer end."""

    def formula(start: Tensor, end: Tensor, weight: Tensor) -> Formula:
        span = Formula("sub", end, start)
        is_near = Formula("less", Formula("abs", weight), 0.5)
        return where(is_near, span * weight + start, span * Formula("sub", weight, 1) + end)

    return Check(fused(c.y.dtype, formula, c.x, c.end, c.weight))


@rule("native_dropout")
def dropout(c: Call) -> Meaning:
    """Given the mask that it drew."""
    scale = 1 if c.train is False else 0 if c.p == 1 else 1 / (1 - c.p)
    kept = c.outputs[1]
    return Check(fused(c.x.dtype, lambda *xs: Formula("mul", *xs[:2]) * xs[2], c.x, kept, scale))


@rule("_to_copy copy")
def conversion(c: Call) -> Meaning:
    source = c.x if c.name == "_to_copy" else c.src
    if source.dtype == c.y.dtype:
        return expand(source, c.y.shape)
    readings: list[Formula | Reading] = [Formula("cast", source.expand(c.y.shape), out=c.y.dtype)]
    if working_type(c.y.dtype) != c.y.dtype:
        by_float = Settled("cast", source.expand(c.y.shape), out=torch.float32)
        readings.append(Formula("cast", by_float, out=c.y.dtype))
    return Check(readings)
