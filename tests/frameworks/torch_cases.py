"""Small uses of PyTorch's operators, and a way to plant a fault beneath an audit."""

import math

import torch
import torch.nn.functional as F
from torch.utils._python_dispatch import TorchDispatchMode

aten = torch.ops.aten


class Fault(TorchDispatchMode):
    """Enter it before the audit. `kernel(operator, args, kwargs)` runs in place of PyTorch's, for
    the operators that `chosen` accepts."""

    def __init__(self, chosen, kernel):
        super().__init__()
        self.chosen, self.kernel = chosen, kernel

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if self.chosen(operator):
            return self.kernel(operator, args, kwargs or {})
        return operator(*args, **(kwargs or {}))


def tf32_inputs(*operators):
    """These operators drop the low 13 bits of their two factors."""

    def kernel(operator, args, kwargs):
        short = [(x.view(torch.int32) & -(1 << 13)).view(torch.float32) for x in args[:2]]
        return operator(*short, *args[2:], **kwargs)

    return Fault(operators.__contains__, kernel)


class Maker:
    """Tensors of one type on one device, the same for the same seed."""

    def __init__(self, dtype, device="cpu", seed=0):
        self.dtype, self.device = dtype, device
        self.generator = torch.Generator().manual_seed(seed)

    def __call__(self, *shape):
        return torch.randn(shape, generator=self.generator).to(self.device, self.dtype)

    def positive(self, *shape):
        return self(*shape).abs() + 0.25

    def ints(self, low, high, *shape):
        return torch.randint(low, high, shape, generator=self.generator).to(self.device)

    def mask(self, *shape):
        return self.ints(0, 3, *shape) > 0

    def nhwc(self, *shape):
        return self(*shape).contiguous(memory_format=torch.channels_last)

    def awkward(self):
        values = [0.0, -0.0, 1, -1, 0.5, -2.5, 1e-30, -1e-7, 30, -30, 100, -100]
        values += [math.inf, -math.inf, math.nan]
        return torch.cat([torch.tensor(values).to(self.device, self.dtype), self(49)])


def attend(r, queries=9, keys=9, heads=4, **options):
    q, k, v = r(2, 4, queries, 16), r(2, heads, keys, 16), r(2, heads, keys, 16)
    return F.scaled_dot_product_attention(q, k, v, **options)


def overlapping(r):
    x = r(4, 6)
    return x[:2].add_(x[2:], alpha=3), x.mul_(x), torch.sub(x, 1, out=x), x.t_().unsqueeze_(0)


def empty_row(r):
    mask = r.mask(9, 9)
    mask[3] = False
    return mask


SUMS = {
    "conv1d": lambda r: F.conv1d(r(2, 4, 17), r(6, 2, 3), r(6), 2, 2, 2, 2),
    "conv2d": lambda r: F.conv2d(r.nhwc(2, 4, 9, 8), r(6, 4, 3, 2), r(6), (2, 1), (1, 0)),
    "conv2d_same": lambda r: F.conv2d(r(4, 9, 8), r(4, 1, 3, 3), None, 1, "same", 1, 4),
    "conv3d": lambda r: F.conv3d(r(1, 2, 5, 6, 7), r(3, 2, 2, 3, 3), r(3), 1, (0, 1, 2)),
    "conv_transpose": lambda r: F.conv_transpose2d(r(1, 4, 5, 5), r(4, 3, 2, 2), None, 2, 1, 1, 2),
    "linear": lambda r: (F.linear(r(2, 5, 33), r(7, 33), r(7)), F.linear(r(33), r(7, 33))),
    "addmm": lambda r: torch.addmm(r(7), r(5, 33), r(33, 7), beta=0.5, alpha=-1.3),
    "addmm_no_beta": lambda r: (r(5, 7) * math.nan).addmm_(r(5, 33), r(33, 7), beta=0),
    "baddbmm": lambda r: torch.baddbmm(r(1, 5, 7), r(3, 5, 20), r(3, 20, 7), alpha=0.25),
    "products": lambda r: (r(2, 3, 5, 9) @ r(3, 9, 4), r(5, 9) @ r(9), r(9) @ r(9)),
    "addmv": lambda r: torch.addmv(r(5), r(5, 9), r(9)),
    "einsum": lambda r: torch.einsum("bij,kj->bki", r(2, 3, 9), r(4, 9)),
    "avg_pool1d": lambda r: F.avg_pool1d(r(2, 3, 10), 3, 2, 1, True, False),
    "avg_pool2d": lambda r: F.avg_pool2d(r.nhwc(2, 3, 8, 8), 3, 2, 1, ceil_mode=True),
    "avg_pool2d_override": lambda r: F.avg_pool2d(r(3, 8, 7), (2, 3), divisor_override=5),
    "avg_pool3d": lambda r: F.avg_pool3d(r(1, 2, 5, 6, 7).float(), 2, ceil_mode=True),
    "max_pool": lambda r: (
        F.max_pool1d(r(2, 3, 10), 3),
        F.max_pool2d(r.nhwc(2, 3, 9, 8).relu(), 3, 2, 1, 2, True),
        F.max_pool3d(r(2, 5, 6, 7), 2),
    ),
    "adaptive_pools": lambda r: (
        F.adaptive_avg_pool1d(r(2, 3, 10), 4),
        F.adaptive_avg_pool2d(r.nhwc(2, 3, 7, 5), 1),
        F.adaptive_avg_pool2d(r(3, 7, 5), (3, 7)),
        F.adaptive_avg_pool3d(r(1, 2, 4, 7, 5).float(), 3),
        F.adaptive_max_pool2d(r(2, 3, 7, 5), (4, 2)),
    ),
    "sum": lambda r: (r(5, 70).sum(), r(5, 70).sum(0, True), r().sum(0), r.mask(9).sum()),
    "mean": lambda r: (r(3, 5, 70).mean((0, -1)), r(70).mean(dtype=torch.float64)),
    "cumsum": lambda r: (r(4, 30).cumsum(-1), r.mask(9).cumsum(0)),
    "norms": lambda r: [r(4, 30).norm(p, 1) for p in (0, 1, 2, 3, math.inf)],
    "variance": lambda r: (r(4, 30).var(1), r(30).std(), torch.var_mean(r(4, 9), 0, correction=0)),
    "losses": lambda r: (
        F.mse_loss(r(4, 9), r(4, 9)),
        F.cross_entropy(r(6, 9), r.ints(0, 9, 6), r.positive(9), ignore_index=2),
        F.nll_loss(r(2, 5, 3, 3), r.ints(0, 5, 2, 3, 3), reduction="none"),
    ),
    "embedding_bag": lambda r: F.embedding_bag(
        r.ints(0, 9, 7), r(9, 8).float(), torch.tensor([0, 2, 2, 4], device=r.device)
    ),
}

NORMALIZATIONS = {
    "softmax": lambda r: (r(4, 33).softmax(-1), r(33, 4).softmax(0), r(4, 33).log_softmax(1)),
    "softmax_wider": lambda r: r(4, 33).softmax(-1, dtype=torch.float64),
    "logsumexp": lambda r: r(4, 33).logsumexp(1),
    "layer_norm": lambda r: (
        F.layer_norm(r(4, 3, 16), (3, 16), r(3, 16), r(3, 16)),
        F.layer_norm(r(4, 16), (16,), None, r(16), 1e-3),
    ),
    "rms_norm": lambda r: F.rms_norm(r(4, 32), (32,), r(32)),
    "group_norm": lambda r: F.group_norm(r.nhwc(2, 6, 4, 5), 3, r(6), r(6)),
    "instance_norm": lambda r: F.instance_norm(r(2, 3, 20), weight=r(3), bias=r(3)),
    "batch_norm": lambda r: (
        F.batch_norm(r.nhwc(2, 3, 4, 5), r(3), r.positive(3), r(3), r(3)),
        F.batch_norm(r(4, 3), r(3), r.positive(3)),
    ),
    "batch_norm_training": lambda r: F.batch_norm(r(8, 3, 5), r(3), r(3), r(3), r(3), True),
    "weight_norm": lambda r: torch._weight_norm(r(4, 3, 5), r(4, 1, 1)),
    "attention": attend,
    "attention_causal": lambda r: attend(r, 5, 11, is_causal=True, scale=0.4),
    "attention_masked": lambda r: attend(r, attn_mask=r(2, 1, 9, 9)),
    "attention_empty_row": lambda r: attend(r, attn_mask=empty_row(r)),
    "attention_grouped": lambda r: attend(r, heads=2, enable_gqa=True),
    "attention_unfused": lambda r: F.scaled_dot_product_attention(
        r(9, 8), r(9, 8), r(9, 5), empty_row(r)
    ),
}

UNARY = (
    "abs neg sign floor ceil round trunc frac reciprocal sqrt rsqrt exp exp2 log log2 log10 "
    "log1p sin cos tan erf tanh sigmoid relu isnan isinf isneginf nan_to_num logical_not square"
)
ACTIVATIONS = "gelu silu mish hardswish hardsigmoid relu6 leaky_relu elu selu celu softplus"
BINARY = "add sub rsub mul div pow fmod remainder floor_divide eq ne lt le gt ge"


def binary(name):
    function = getattr(torch, name)
    return lambda r: (
        function(r(5, 1), r(7)),
        function(r(40), 0.3),
        function(r(40), r().double()),
        function(r.ints(-9, 9, 40), r(40)),
        function(r.ints(-9, 9, 40), 3),
    )


ELEMENTWISE = {
    **{name: lambda r, name=name: getattr(torch, name)(r.awkward()) for name in UNARY.split()},
    **{
        name: lambda r, name=name: getattr(F, name)(r(70) * 4)
        for name in [*ACTIVATIONS.split(), "logsigmoid", "glu"]
    },
    **{name: binary(name) for name in BINARY.split()},
    "expm1": lambda r: r.awkward().clamp(max=10).expm1(),
    "rsqrt_positive": lambda r: r.positive(40).rsqrt(),
    "alpha": lambda r: (r(40).add(r(40), alpha=0.3), r.ints(0, 9, 9).sub(2, alpha=4)),
    "powers": lambda r: [r.positive(40) ** p for p in (2, 3, 0.5, -0.5, -1, -2)] + [1.7 ** r(9)],
    "rounding_modes": lambda r: (
        torch.div(r(40), 0.3, rounding_mode="trunc"),
        torch.div(r.ints(-9, 9, 40), -2, rounding_mode="floor"),
        2 / r(9),
    ),
    "clamp": lambda r: (r.awkward().clamp(-0.3, 0.7), r(9).clamp(max=r(9)), r(9).clamp_min(0)),
    "extremes": lambda r: (r.awkward().maximum(r(64)), torch.min(r(9), r.ints(-1, 2, 9))),
    "slopes": lambda r: (F.prelu(r(2, 3, 4), r(3)), F.threshold(r(30), 0.1, 7.0)),
    "gelu_tanh": lambda r: F.gelu(r(70) * 3, approximate="tanh"),
    "addcmul": lambda r: (r(40).addcmul_(r(40), r(40), value=0.3), r(40).addcdiv(r(40), r(40))),
    "lerp": lambda r: (r(40).lerp(r(40), 0.7), r(40).lerp(r(40), r(40))),
    "logic": lambda r: (
        (r.mask(9) & r.mask(9)) | ~r.mask(9),
        r.ints(0, 99, 9) ^ 5,
        r.mask(9) + r.mask(9) * r.mask(9),
        r.mask(9) == r.mask(9),
        r(9).logical_and(r.mask(9)),
    ),
    "dropout": lambda r: (F.dropout(r(40), 0.3), torch.native_dropout(r(40), 0.3, True)),
    "conversions": lambda r: (r(9).half(), r(9).bfloat16(), (r(9) * 9).long(), r(9).bool()),
    "copy": lambda r: r(4, 9).copy_(r(9).double()),
    "in_place": overlapping,
    "wider_out": lambda r: torch.mul(r(9), r(9), out=r(9).double()),
    "narrower_in_place": lambda r: r(9).half().add_(r(9)),
}

MOVES = {
    "views": lambda r: (
        r(2, 1, 6).view(3, -1).t().reshape(-1),
        r(2, 1, 6).permute(2, 0, -2).squeeze().unsqueeze(-1).expand(3, -1, -1, 2),
        r(1).view(()).squeeze(0),
    ),
    "slices": lambda r: (r(9, 7)[1:-1:3, -2], r(9, 7)[-20:20, 2:], r(9, 7).flip(0), r(4)[3:1]),
    "splits": lambda r: (r(7, 2).split(3), r(2, 7).split([2, 5], -1), r(2, 3).unbind(1)),
    "joins": lambda r: (torch.cat([r(2, 3), r(0), r(2, 1).float()], -1), torch.stack([r(2), r(2)])),
    "repeats": lambda r: (r(2, 3).repeat(2, 1, 2), r(4, 5).roll((1, -2), (0, 1)), r(2, 3).roll(2)),
    "pads": lambda r: [
        F.pad(r(1, 2, 5, 6), (1, 2, -1, 3), mode) for mode in ("constant", "reflect", "replicate")
    ],
    "triangles": lambda r: (r(2, 4, 5).tril(1), r.mask(4, 4).triu()),
    "shuffles": lambda r: F.pixel_unshuffle(F.pixel_shuffle(r(8, 3, 2), 2), 2),
    "choices": lambda r: (r(9).where(r.mask(3, 9), 0.1), r(9).masked_fill_(r.mask(9), -math.inf)),
    "lookups": lambda r: (
        F.embedding(r.ints(0, 9, 2, 3), r(9, 4)),
        r(4, 9).index_select(1, r.ints(0, 9, 3)),
        r(4, 9).gather(1, r.ints(0, 9, 3, 2)),
    ),
    "indexing": lambda r: (
        r(3, 4, 5)[:, r.ints(-4, 4, 2, 1), r.ints(0, 5, 3)],
        r(2, 3, 4, 5)[:, r.ints(0, 3, 6), :, r.ints(0, 5, 6)],
        r(3, 4, 5)[r.mask(3, 4)],
    ),
    "writes": lambda r: (
        r(4, 5).index_put_((r.mask(4),), r(5)),
        r(4, 5).scatter(1, r.ints(0, 5, 4, 1), r(4, 3)),
        r(4, 5).index_copy_(1, r.ints(0, 5, 1), r(4, 1)).index_fill(0, r.ints(-4, 4, 3), 0.1),
        r(4, 5).slice_scatter(r(4, 2), 1, 1, 5, 2),
    ),
    "searches": lambda r: (r(4, 9).max(1), r(4, 9).amin((0, 1)), r(4, 9).argmax(), r(9).argmin(0)),
    "quantifiers": lambda r: (r.mask(4, 3).all(1), r(4).any(), r.mask(4).max()),
    "constants": lambda r: (r(3).new_ones(2, 2), torch.full_like(r(3), 0.1), r(3).zero_().fill_(2)),
    "arange": lambda r: (torch.arange(3, 40, 2), torch.arange(-1, 9, 0.3, dtype=r.dtype)),
    "nearest": lambda r: (
        F.interpolate(r(1, 2, 5, 6), scale_factor=1.7),
        F.interpolate(r(1, 2, 7), 11, mode="nearest-exact"),
    ),
    "interpolation": lambda r: (
        F.interpolate(r(1, 2, 5, 6), scale_factor=1.7, mode="bilinear"),
        F.interpolate(r(1, 2, 7), 11, mode="linear", align_corners=True),
        F.interpolate(r(1, 2, 9, 6), (5, 11), mode="bicubic"),
    ),
}

CASES = {**SUMS, **NORMALIZATIONS, **ELEMENTWISE, **MOVES}
