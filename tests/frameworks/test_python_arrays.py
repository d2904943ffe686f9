"""The package takes PyTorch's and TensorFlow's tensors in place, and gives their kind back."""

import halfulp as hu
import ml_dtypes
import numpy as np
import pytest
import torch
from halfulp._arrays import TYPE_NAMES

X = np.abs(np.random.default_rng(0).standard_normal((2, 3, 4, 5), dtype=np.float32) * 20)


def numpy_of(name):
    return X.astype(ml_dtypes.bfloat16 if name == "bfloat16" else name)


def address(array):
    return array.__array_interface__["data"][0]


class Exported:
    def __init__(self, tensor):
        self.__dlpack__ = tensor.__dlpack__
        self.__dlpack_device__ = tensor.__dlpack_device__


@pytest.mark.parametrize("name", TYPE_NAMES)
def test_pytorch(name):
    whole = torch.from_numpy(X).to(getattr(torch, name))
    x = whole.contiguous(memory_format=torch.channels_last)[:, 1:, ::2]
    expected = numpy_of(name)[:, 1:, ::2]
    for given in (x, Exported(x)):
        seen = hu.to_numpy(given)
        assert address(seen) == x.data_ptr()
        assert seen.strides == tuple(stride * x.element_size() for stride in x.stride())
        assert seen.dtype == expected.dtype
        assert np.array_equal(seen, expected)
    y = hu.transpose(x)
    assert (type(y), y.dtype) == (torch.Tensor, x.dtype)
    assert y.tolist() == x.permute(3, 2, 1, 0).tolist()


def test_pytorchs_other_tensors():
    x = torch.from_numpy(X)
    negated = torch.complex(x, -x).conj().imag
    assert negated.is_neg()
    for given in (torch.nn.Parameter(x), torch.nn.Parameter(x) * 1, x.to_sparse(), negated):
        y = hu.neg(given)
        assert torch.equal(y, -x)
        assert not y.requires_grad
    assert torch.equal(
        hu.neg(torch.nn.Parameter(x.bfloat16())[0, 0, 0, 0]), -x.bfloat16()[0, 0, 0, 0]
    )
    assert hu.neg(x[:0].bfloat16()).shape == (0, 3, 4, 5)
    assert hu.cast(x, to=torch.float16).dtype == torch.float16
    assert torch.equal(
        hu.reshape(x, torch.Size([6, 20])), hu.reshape(x, shape=torch.tensor([6, 20]))
    )
    with torch.inference_mode():
        hu.testing.assert_correct("reduce_mean", x + 1, axes=-1, got=(x + 1).mean(-1))
    with pytest.raises(hu.InvalidError, match="meta"):
        hu.neg(x.to("meta"))
    with pytest.raises(hu.UnsupportedError, match="float8"):
        hu.neg(x.to(torch.float8_e5m2))


def test_a_tensor_on_a_device_is_brought_over_and_the_result_goes_back():
    """With a stand-in that says it is not on the CPU: no GPU is used."""
    moves = []

    class Elsewhere(torch.Tensor):
        is_cpu = False
        device = torch.device("meta")

        def cpu(self):
            moves.append(self.shape)
            return torch.from_numpy(X)

    assert hu.neg(torch.zeros(X.shape).as_subclass(Elsewhere)).is_meta
    assert hu.audit("neg", X, got=torch.zeros(X.shape).as_subclass(Elsewhere)).verdict == "wrong"
    assert hu.audit("abs", X, got=torch.zeros(X.shape).as_subclass(Elsewhere)).verdict == "exact"
    assert moves == [X.shape] * 3


@pytest.fixture(scope="module")
def tf():
    import tensorflow

    return tensorflow


@pytest.mark.parametrize("name", TYPE_NAMES)
def test_tensorflow(tf, name):
    expected = numpy_of(name)
    x = tf.constant(expected)
    assert np.shares_memory(hu.to_numpy(x), hu.to_numpy(x))
    for given in (x, tf.Variable(x), x[0, 0, 0, 0], x[:0]):
        y = hu.transpose(given)
        assert isinstance(y, tf.Tensor)
        assert y.dtype == x.dtype
        assert np.array_equal(y.numpy(), np.asarray(given.numpy()).T)


def test_tensorflows_other_tensors(tf):
    assert hu.cast(tf.constant(X), to=tf.bfloat16).dtype == tf.bfloat16
    hu.testing.assert_correct("softmax", X, axis=-1, got=tf.nn.softmax(X))
    with pytest.raises(hu.UnsupportedError, match="string"):
        hu.neg(tf.constant("text"))
    with pytest.raises(hu.InvalidError, match="symbolic"):
        tf.function(hu.neg, autograph=False)(tf.constant(X))


def test_a_nested_tensor_is_refused():
    nested = torch.nested.nested_tensor([torch.ones(2), torch.ones(3)], layout=torch.jagged)
    with pytest.raises(hu.InvalidError, match="nested tensor"):
        hu.neg(nested)
