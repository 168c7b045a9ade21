"""The normalisation, recurrent and attention layers give PyTorch's numbers."""

from copy import deepcopy

import numpy as np
import pytest
from sequence_layers import KINDS, MODES, assert_same, case, run

import chalkgrad as cg

pytestmark = [pytest.mark.peers, pytest.mark.filterwarnings("ignore:enable_nested_tensor")]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", KINDS)
def test_outputs_gradients_and_buffers(name, seed):
    import torch

    torch.manual_seed(seed)
    make, draw, call = case(name, seed)
    ours, theirs = make(cg), make(torch).double()
    with torch.no_grad():
        for parameter in theirs.parameters():  # Biases of 0 and scales of 1 would hide mistakes.
            parameter += 0.3 * torch.randn_like(parameter)
    assert list(ours.state_dict()) == list(theirs.state_dict())
    ours.load_state_dict(theirs.state_dict())
    batches = [draw() for _ in MODES]
    expected = run(torch, theirs, call, batches)
    if seed < 3:
        assert_same(run(cg, deepcopy(ours), call, batches, cg.compile), expected)
    assert_same(run(cg, ours, call, batches), expected)


@pytest.mark.parametrize(
    "make",
    [
        lambda nn: nn.BatchNorm2d(5),
        lambda nn: nn.LayerNorm(5),
        lambda nn: nn.LSTM(20, 200, 2),
        lambda nn: nn.GRUCell(20, 300),
        lambda nn: nn.MultiheadAttention(64, 2, kdim=20, vdim=200),
        lambda nn: nn.TransformerEncoderLayer(600, 2, 500),
        lambda nn: nn.Transformer(500, 2, 1, 1, 600),
    ],
)
def test_starting_distributions(make):
    import torch

    cg.manual_seed(0), torch.manual_seed(0)
    theirs = make(torch.nn).state_dict()
    for key, ours in make(cg.nn).state_dict().items():
        found, expected = (np.percentile(x.numpy(), [0, 25, 75, 100]) for x in (ours, theirs[key]))
        np.testing.assert_allclose(found, expected, atol=0.17 * expected[-1], err_msg=key)
        np.testing.assert_allclose(found[-1], expected[-1], rtol=0.04, err_msg=key)


@pytest.mark.parametrize("scale", [None, 0.3])
@pytest.mark.parametrize("mask", ["none", "causal", "bool", "float"])
def test_attention_with_a_row_that_sees_nothing(mask, scale):
    import torch

    numbers = np.random.default_rng(0)
    arrays = [numbers.normal(size=shape) for shape in [(2, 2, 3, 4), (2, 2, 5, 4), (2, 2, 5, 2)]]
    seen = (numbers.random((2, 1, 3, 5)) < 0.7) & (np.arange(3) != 1)[:, None]
    masks = {"bool": seen, "float": np.where(seen, numbers.normal(size=5), -np.inf)}

    def program(library):
        inputs = [library.tensor(x, requires_grad=True) for x in arrays]
        given = library.tensor(masks[mask]) if mask in masks else None
        attention = library.nn.functional.scaled_dot_product_attention
        out = attention(*inputs, given, is_causal=mask == "causal", scale=scale)
        out.sin().sum().backward()
        return [np.array(x.tolist()) for x in (out, *[x.grad for x in inputs])]

    assert_same(program(cg), program(torch))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("need_weights", [False, True])
def test_a_sequence_that_is_all_padding(need_weights):
    import torch

    ours, theirs = cg.nn.MultiheadAttention(4, 2), torch.nn.MultiheadAttention(4, 2).double()
    ours.load_state_dict(theirs.state_dict())
    x, padding = np.random.default_rng(0).normal(size=(2, 2, 4)), [[False, True], [True, True]]
    found, expected = (
        layer(*[library.tensor(x)] * 3, library.tensor(padding), need_weights)[0].tolist()
        for library, layer in ((cg, ours), (torch, theirs))
    )
    assert np.isnan(expected).any() == need_weights
    assert_same([np.array(found)], [np.array(expected)])
