"""Every module call is noted in `running_call`, once, with the call that it is inside."""

import pytest

from chalkgrad import nn
from chalkgrad.autograd.module_call import running_call


def stack_of_modules():
    modules, call = [], running_call()
    while call:
        modules.insert(0, call.module)
        call = call.parent
    return modules


def test_an_mlp_calls_its_layers_and_they_call_their_neurons():
    seen = []
    net = nn.MLP(1, [2], output_activation=lambda z: seen.append(stack_of_modules()) or z)
    net([1.0])
    assert seen == [[net, net.layers[0], neuron] for neuron in net.layers[0].neurons]
    assert running_call() is None


class Plain(nn.Module):
    def forward(self):
        return stack_of_modules()


class Micrograd(nn.Module):
    def __call__(self):
        return stack_of_modules()


@pytest.mark.parametrize("base", [Plain, Micrograd])
def test_a_subclass_makes_one_call_however_it_is_written(base):
    class Inheriting(base):
        pass

    class Overriding(base):
        def __call__(self):
            return super().__call__()

    for model in [base(), Inheriting(), Overriding()]:
        assert model() == [model]


def test_a_direct_forward_is_a_call():
    model = Plain()
    assert model.forward() == [model]


def test_a_call_that_fails_is_over():
    with pytest.raises(ValueError, match="takes 2 inputs"):
        nn.MLP(2, [1])([1.0])
    assert running_call() is None
