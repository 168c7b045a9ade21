"""Each node knows the call of a module that made it."""

import pytest

import chalkgrad as cg
from chalkgrad import nn


class Square(nn.Module):
    def forward(self, x):
        return x * x


class Twice(nn.Module):
    def __init__(self):
        self.square = Square()

    def forward(self, x):
        return cg.sin(self.square(self.square(x)))


@pytest.mark.parametrize("make", [cg.Value, cg.tensor])
def test_nested_and_repeated_calls(make):
    model, x = Twice(), make(2.0)
    out = model(x)
    second = out.inputs[0]
    first = second.inputs[0]
    first.label = "h"
    assert (out.module_call.module, out.module_call.parent) == (model, None)
    assert first.module_call is not second.module_call
    assert first.module_call.module is second.module_call.module is model.square
    assert first.module_call.parent is second.module_call.parent is out.module_call
    assert (x.module_call, (out + 1).module_call, second.label) == (None, None, None)


def test_each_version_of_a_tensor_has_the_call_that_made_it():
    square, relu = Square(), nn.ReLU(inplace=True)
    h = relu(square(cg.ones(2)))
    assert (h.module_call.module, h.inputs[0].module_call.module) == (relu, square)
