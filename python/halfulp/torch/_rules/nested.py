"""The nested tensors that a TransformerEncoder makes of a padded batch. Each comes as a list of its
items, which are judged one by one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from .._formula import Formula, convert, numbers
from .table import Call, Check, checks_of, stepwise


class Items(list[Any]):
    """The items of a nested tensor."""


def item_by_item(c: Call) -> Iterator[Check]:
    for i, got in enumerate(c.outputs[0]):
        arguments = {k: v[i] if isinstance(v, Items) else v for k, v in c.arguments.items()}
        for check in checks_of(Call(c.name, arguments, [got])):
            yield Check(check.readings, got)


def from_mask(c: Call) -> Iterator[Check]:
    for padded, mask, got in zip(c.x, c.mask, c.outputs[0], strict=True):
        yield Check([Formula("identity", padded[mask])], got)


def from_padded(c: Call) -> Iterator[Check]:
    """The fused form joins the heads, from [head, position, width]."""
    sizes = c.cpu_nested_shape_example.tolist()
    for padded, size, got in zip(c.x, sizes, c.outputs[0], strict=True):
        rows = padded.transpose(0, 1).flatten(1) if c.fuse_transform_0213 else padded
        yield Check([Formula("slice", rows, numbers([0] * len(size)), numbers(size))], got)


def to_padded(c: Call) -> Iterator[Check]:
    for item, got in zip(c.x, c.y, strict=True):
        pads = [0] * item.dim() + [n - m for n, m in zip(got.shape, item.shape, strict=True)]
        yield Check([Formula("pad", item, numbers(pads), convert(c.padding, item.dtype))], got)


def split_heads(c: Call) -> Iterator[Check]:
    for i, item in enumerate(c.x):
        outputs = [y[i : i + 1, :, : len(item)] for y in c.outputs]
        yield from checks_of(Call(c.name, {**c.arguments, "qkv": item[None]}, outputs))


def softmax_with_shape(c: Call) -> Iterator[Check]:
    for scores, query, got in zip(c.x, c.query, c.y, strict=True):
        n = len(query)
        yield stepwise(Formula("softmax", scores[:, :n, :n]), got[:, :n, :n])


NESTED_RULES: dict[str, Callable[[Call], Iterator[Check]]] = {
    **dict.fromkeys(("add", "relu", "gelu", "native_layer_norm", "clone"), item_by_item),
    "_nested_tensor_from_mask": from_mask,
    "_nested_from_padded": from_padded,
    "to_padded_tensor": to_padded,
    "_transform_bias_rescale_qkv": split_heads,
    "_nested_tensor_softmax_with_shape": softmax_with_shape,
}
