"""hu.torch.audit(): whom it blames, what it reports, and what it leaves alone."""

import gc
import json
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import halfulp as hu
import pytest
import torch
import torch.nn.functional as F
from frameworks.torch_cases import Fault, Maker, aten, tf32_inputs
from frameworks.torch_models import BUILDERS, audit_model
from torch import nn
from torch.nn.attention.flex_attention import flex_attention


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(8, 8, 3, padding=1)
        self.norm = nn.BatchNorm2d(8)
        self.act = nn.ReLU(inplace=True)

    def forward(self, x):
        return self.act(self.norm(self.conv(x)) + x)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.ModuleList([Block(), Block()])
        self.pool = nn.AvgPool2d(3, 2, ceil_mode=True)
        self.head = nn.Linear(8, 40)

    def forward(self, x):
        for block in self.blocks:
            x = block(x)
        return self.head(self.pool(x).mean((2, 3)))


@pytest.fixture
def net():
    torch.manual_seed(0)
    return Net().eval()


@pytest.fixture
def x():
    return Maker(torch.float32).nhwc(2, 8, 6, 6)


def whole_kernel_pool():
    return Fault(
        {aten.avg_pool2d.default}.__contains__, lambda op, args, _: op(*args, divisor_override=9)
    )


def test_records_module_format_and_strides(net, x):
    with hu.torch.audit() as report:
        net.forward(x)
        x.sum()
    assert isinstance(report, hu.Report)
    assert (report.verdict, report.complete, report.first_failing) == ("rounding", True, None)
    assert [(r.module, r.operator.split(".")[1]) for r in report.results[4:]] == [
        ("blocks.1.conv", "convolution"),
        ("blocks.1.norm", "native_batch_norm"),
        ("blocks.1", "add"),
        ("blocks.1.act", "relu_"),
        ("pool", "avg_pool2d"),
        ("", "mean"),
        ("head", "t"),
        ("head", "addmm"),
        (None, "sum"),
    ]
    first = report.results[0]
    assert (first.module_type, first.memory_format) == ("Conv2d", "channels_last")
    assert first.strides == first.inputs[0].strides == list(x.stride())
    assert first.inputs[1].memory_format == "contiguous"
    assert first.source.startswith(__file__)
    assert {entry.kind for entry in report.idle} <= {"allocation", "metadata"}
    assert pickle.loads(pickle.dumps(report)).json == report.json


def test_blames_the_faulty_module_and_no_later_one(net, x):
    with whole_kernel_pool(), hu.torch.audit() as report:
        net(x)
    assert (report.verdict, report.first_failing, report.counts.wrong) == ("wrong", "pool", 1)
    assert "divisor-full-kernel" in [cause.id for cause in report.deciding.causes]
    assert str(report).startswith(
        "wrong: the first wrong result is that of aten.avg_pool2d.default in 'pool' (AvgPool2d)"
    )
    assert not report
    assert json.loads(report.json)["first_failing"] == "pool"
    assert "divisor-full-kernel" in report.html
    assert "<iframe" in report.html
    assert report._repr_html_().startswith("<iframe")


def test_tf32_inputs_are_named_unless_declared(net, x):
    def run(**options):
        with tf32_inputs(aten.convolution.default), hu.torch.audit(**options) as report:
            net(x)
        return report

    report = run()
    assert (report.verdict, report.first_failing) == ("imprecise", "blocks.0.conv")
    assert "tf32-inputs" in [cause.id for cause in report.deciding.causes]
    assert run(precision="tf32")
    assert run(allow="tf32-inputs")


def test_what_is_not_judged_neither_passes_nor_hides_the_rest(net, x):
    with hu.torch.audit() as report:
        net(x).sort()
        torch.fft.fft(x) * 2
        torch.randn(3)
    assert (report.verdict, report.complete, report.passed) == ("rounding", False, False)
    assert report.unjudged[0].operator == "aten.sort.default"
    assert "no rule" in report.unjudged[0].reason
    assert "complex64" in report.unjudged[-1].reason
    assert "could not be judged" in report.summary
    assert ("aten.randn.default", "randomness") in [
        (entry.operator, entry.kind) for entry in report.idle
    ]
    with whole_kernel_pool(), hu.torch.audit() as report:
        net(x.sort().values)
    assert (report.verdict, report.first_failing) == ("wrong", "pool")


def test_nothing_judged_is_no_pass():
    with hu.torch.audit() as report:
        torch.empty(3)
        torch.ones(3, device="meta").exp()
    assert (report.verdict, report.passed, report.results) == ("unchecked", False, [])
    assert {entry.kind for entry in report.idle} == {"allocation", "metadata"}


def test_a_memory_limit_leaves_only_the_large_unjudged():
    large = torch.ones(1000, 1000)
    with hu.torch.audit(max_memory="2M") as report:
        large.exp()
        torch.ones(3)
    assert [result.verdict for result in report.results] == ["unchecked", "exact"]
    assert "max-memory" in report.unjudged[0].reason


def test_a_mistaken_option_is_refused_at_once():
    with pytest.raises(ValueError, match="'tf16' is not one of"), hu.torch.audit(precision="tf16"):
        pytest.fail("the block ran")


def test_the_models_exception_passes_through(net, x):
    with pytest.raises(RuntimeError, match="channels"), hu.torch.audit() as report:
        net(x[:, :3])
    assert (report.verdict, report.passed) == ("exact", False)
    assert "RuntimeError" in str(report)
    x.exp()
    assert len(report.results) == 1


def test_the_report_grows_within_the_block_and_holds_no_tensor(x):
    with hu.torch.audit() as report:
        y = x.exp()
        assert len(report.results) == 1
        gc.disable()
        try:
            storage = weakref.ref(y.untyped_storage())
            y = y.softmax(1).mul_(2).rsqrt()
            assert storage() is None
        finally:
            gc.enable()
    assert len(report.results) == 4


def test_audits_on_several_threads_keep_apart(net, x):
    def run(model):
        with hu.torch.audit() as report:
            model(x)
        return [result.module for result in report.results]

    models = [net, net.blocks[0], net.pool] * 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, models)) == list(map(run, models))


def test_names_stay_text(x):
    model = nn.Sequential()
    model.add_module("<script>\x1b[2J", nn.AvgPool2d(3, 2, ceil_mode=True))
    with whole_kernel_pool(), hu.torch.audit() as report:
        model(x)
    assert report.first_failing == "<script>\x1b[2J"
    assert "<script" not in report.html
    assert "\x1b" not in report.text + report.html


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_autocast_gives_the_same_bits(net, x, mode):
    def run():
        with mode(), torch.autocast("cpu", torch.bfloat16):
            y = net(x).float()
            return y, torch.einsum("bi,bj->ij", y, y), torch.inner(y, y), F.cross_entropy(y, y)

    with hu.torch.audit() as report:
        audited = run()
    assert report, report
    assert report.results[3].outputs[0].dtype == "bfloat16"
    for one, other in zip(audited, run(), strict=True):
        assert one.dtype == other.dtype
        assert torch.equal(one, other)


def test_a_training_step_is_unchanged(x):
    def step():
        torch.manual_seed(0)
        model = nn.Sequential(Net(), nn.Dropout(), nn.Linear(40, 3))
        F.cross_entropy(model(x), torch.tensor([0, 2])).backward()
        torch.optim.Adam(model.parameters()).step()
        return [*model.state_dict().values(), torch.get_rng_state()]

    with hu.torch.audit() as report:
        audited = step()
    assert all(map(torch.equal, audited, step()))
    assert report.verdict == "rounding", report
    assert all("backward" in result.operator for result in report.unjudged), report


ENCODER_MASKS = {
    "none": {},
    "causal": {"mask": torch.ones(9, 9, dtype=torch.bool).triu(1)},
    "nested": {"src_key_padding_mask": torch.arange(9) >= torch.tensor([[9], [5]])},
}


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("masks", ENCODER_MASKS)
def test_the_encoders_fast_path_stays_and_is_judged_inside(masks):
    torch.manual_seed(0)
    layer = nn.TransformerEncoderLayer(32, 4, 64, batch_first=True, activation="gelu")
    encoder = nn.TransformerEncoder(layer, 2).eval().requires_grad_(False)
    x = torch.randn(2, 9, 32)
    with hu.torch.audit() as report:
        y = encoder(x, **ENCODER_MASKS[masks])
    assert report, report
    assert torch.equal(y, encoder(x, **ENCODER_MASKS[masks]))
    is_norm = {aten.native_layer_norm.default}.__contains__
    wide = Fault(is_norm, lambda op, args, _: op(*args[:4], 0.1))
    with wide, hu.torch.audit() as report:
        encoder(x, **ENCODER_MASKS[masks])
    assert (report.first_failing, report.counts.wrong + report.counts.imprecise) == ("layers.0", 4)
    assert report.deciding.within == "aten._transformer_encoder_layer_fwd.default"


def test_multihead_attentions_fast_path_stays():
    attention = nn.MultiheadAttention(32, 4, batch_first=True).eval()
    x, padding = torch.randn(2, 9, 32), ENCODER_MASKS["nested"]["src_key_padding_mask"]
    with torch.inference_mode():
        with hu.torch.audit() as report:
            audited = attention(x, x, x, padding)
        assert all(map(torch.equal, audited, attention(x, x, x, padding)))
    assert report, report
    assert report.results[-1].within == "aten._native_multi_head_attention.default"


def jagged():
    return torch.nested.nested_tensor([torch.ones(2, 3), torch.ones(4, 3)], layout=torch.jagged)


@torch.library.custom_op("halfulp_tests::relu", mutates_args=())
def not_relu(x: torch.Tensor) -> torch.Tensor:
    return -x


UNUSUAL = {
    "sparse": lambda x: torch.sparse.mm(x.to_sparse(), x.T),
    "mkldnn": lambda x: x.to_mkldnn().relu().to_dense(),
    "quantized": lambda x: torch.quantize_per_tensor(x, 0.1, 0, torch.qint8).relu().dequantize(),
    "float8": lambda x: x.to(torch.float8_e4m3fn).float(),
    "jagged": lambda x: jagged().exp().values(),
    "negative view": lambda x: torch.complex(x, x).conj().imag.exp(),
    "vmap": lambda x: torch.vmap(torch.dot)(x, x),
    "jacobian": lambda x: torch.func.jacrev(torch.sin)(x),
    "custom": not_relu,
    "rank 9": lambda x: x.view(1, 1, 1, 1, 1, 1, 1, 4, 6).exp(),
    "recurrent": lambda x: nn.LSTM(6, 3)(x)[0] + nn.GRU(6, 3)(x)[0],
    "scripted": lambda x: torch.jit.script(nn.Sequential(nn.Linear(6, 3), nn.ELU()))(x),
    "cond": lambda x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x,)),
    "flex": lambda x: flex_attention(*[x.view(1, 1, 4, 6)] * 3, lambda s, b, h, q, k: s + q - k),
    "foreach": lambda x: torch._foreach_add([x, x], 1)[1],
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_tensors_run_as_they_do_without_the_audit(name, mode):
    x = Maker(torch.float32)(4, 6)
    with mode():
        torch.manual_seed(0)
        plain = UNUSUAL[name](x)
        torch.manual_seed(0)
        with hu.torch.audit() as report:
            audited = UNUSUAL[name](x)
    assert torch.equal(plain, audited)
    assert report.results
    assert report.verdict not in ("imprecise", "wrong"), report
    assert not any("does not cover" in result.reason for result in report.unjudged), report


def test_a_compiled_module_runs_eagerly_and_is_compiled_afterwards(net, x):
    graphs = []
    compiled = torch.compile(net, backend=lambda graph, _: graphs.append(graph) or graph)
    with hu.torch.audit() as report:
        compiled(x)
    assert report, report
    assert "ran eagerly" in report.notes[0]
    assert not graphs
    compiled(x)
    assert graphs


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("resnet18", torch.float32),
        ("mobilenetv3", torch.float16),
        ("vit", torch.bfloat16),
        ("minilm", torch.bfloat16),
        ("t5", torch.float16),
        ("gpt2", torch.float32),
    ],
    ids=str,
)
def test_real_models_pass_in_full_and_keep_their_bits(name, dtype):
    report, same_bits, _ = audit_model(name, dtype)
    assert report, report
    assert same_bits
    assert len(report.results) > 60


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_wrong_scale_in_one_layer_of_a_real_model_is_blamed_on_it(dtype):
    model, run = BUILDERS["minilm"]()
    model.to(dtype)
    factors = iter([1, 1, 1.1, 1, 1, 1])

    def kernel(operator, args, kwargs):
        return operator(*args, **{**kwargs, "scale": kwargs["scale"] * next(factors)})

    fault = Fault({aten._scaled_dot_product_flash_attention_for_cpu.default}.__contains__, kernel)
    with torch.no_grad(), fault, hu.torch.audit() as report:
        run(dtype)
    assert report.first_failing == "encoder.layer.2.attention.self"
    assert report.counts.wrong + report.counts.imprecise == 1


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_a_product_s_factor_may_be_rounded_to_16_bits(dtype):
    torch.manual_seed(0)
    c, a = torch.randn(32, 32).to(dtype), torch.zeros(32, 0, dtype=dtype)
    with hu.torch.audit() as report:
        y = torch.addmm(c, a, a.T, beta=0.2)
        torch.baddbmm(c, a[None], a.T[None], beta=0.2)
        torch.addmv(c.flatten(), c.reshape(-1, 1), c[0, :1], alpha=0.3, beta=0.2)
    assert torch.equal(y, c * torch.tensor(0.2, dtype=dtype))
    assert report, report


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_a_bag_s_sum_may_be_rounded_before_it_is_divided(dtype):
    torch.manual_seed(0)
    bag = torch.arange(50), torch.randn(50, 64).to(dtype), torch.tensor([0])
    with hu.torch.audit() as report:
        total, mean = (F.embedding_bag(*bag, mode=mode) for mode in ("sum", "mean"))
    assert torch.equal(mean, total / 50)
    assert report, report
    assert [bool(result.permitted) for result in report.results] == [False, True]
