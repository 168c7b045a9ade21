"""Which of the nodes that a module holds are trained, and which mistakes are refused."""

import copy
import pickle

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F

each_leaf = pytest.mark.parametrize("leaf", [Value, lambda x: cg.tensor(x, requires_grad=True)])


def names(model):
    return [name for name, _ in model.named_parameters()]


class Keeper:
    """Keeps its input and its result in every way that a lecturer might."""

    def __init__(self, leaf):
        self.w = leaf(0.5)
        self.x = leaf(0.0)
        self.log, self.cache = [], {"latest": None}
        self.mixed = {"b": leaf(1.0), "inputs": []}

    def run(self, x):
        self.x = self.cache["latest"] = self.mixed["x"] = x
        self.pair = (x, Value(x.item()))
        self.alias = self.w
        self.z = self.w * x + self.mixed["b"]
        self.log += [x, self.z]
        self.mixed["inputs"].append(x)
        return self.z


class WithForward(Keeper, nn.Module):
    forward = Keeper.run


class WithCall(Keeper, nn.Module):
    def __call__(self, x):
        return self.run(x)


@each_leaf
@pytest.mark.parametrize(
    ("kind", "method"),
    [(WithForward, "__call__"), (WithForward, "forward"), (WithCall, "__call__")],
)
def test_what_a_call_keeps_is_no_parameter(kind, method, leaf):
    model, x = kind(leaf), leaf(2.0)
    for _ in range(3):
        getattr(model, method)(x)
        for each in [model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))]:
            assert names(each) == list(each.state_dict()) == ["w", "mixed.b"]


def test_a_call_that_fails_keeps_no_parameter_either():
    class Failing(nn.Module):
        def __init__(self):
            self.seen = []

        def forward(self, x):
            self.seen.append(x)
            raise KeyError

    model = Failing()
    with pytest.raises(KeyError):
        model(Value(1.0))
    assert names(model) == []


def test_weights_can_be_added_between_calls():
    class Sum(nn.Module):
        def __init__(self):
            self.ws = []

        def forward(self, x):
            self.x = x
            return sum(self.ws) * x

    model = Sum()
    model(Value(1.0))
    model.ws.append(Value(1.0))
    model(Value(1.0))
    model.x = Value(3.0)
    assert names(model) == ["ws.0", "x"]


def test_a_copy_gains_no_parameter_from_a_result_or_a_constant():
    model = nn.Neuron(1)
    model.loss, model.constants = model([1.0]) ** 2, [Value(2.0).detach()]
    assert names(copy.deepcopy(model)) == names(model) == ["w.0", "b"]


class Lazy(nn.Module):
    def __init__(self, make):
        self.make, self.made = make, []

    def forward(self, x):
        if not self.made:
            self.made.append(self.make())
        return self.made[0](x) if isinstance(self.made[0], nn.Module) else self.made[0] * x


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda: nn.Parameter(1.0), ["made.0"]),
        (lambda: nn.Neuron(1), ["made.0.w.0", "made.0.b"]),
        (lambda: WithForward(Value), ["made.0.w", "made.0.mixed.b"]),
    ],
)
def test_a_call_may_make_a_parameter_or_a_layer(make, expected):
    model = Lazy(make)
    for _ in range(2):
        model(Value(1.0))
    assert names(model) == expected


@each_leaf
def test_a_plain_leaf_that_a_call_makes_as_a_weight_is_refused(leaf):
    class LazyAttribute(nn.Module):
        w = None

        def forward(self, x):
            self.w = leaf(1.0) if self.w is None else self.w
            return self.w * x

    for model in [Lazy(lambda: leaf(1.0)), LazyAttribute()]:
        model(2.0)
        with pytest.raises(TypeError, match=r"never be trained\. Make it in __init__"):
            model(2.0)


def test_a_call_may_use_what_the_last_one_made_and_replace_it():
    class Delay(nn.Module):
        last = 0.0

        def forward(self, x):
            out, self.last = self.last + x, Value(x)
            return out

    model = Delay()
    assert [model(x) for x in (1.0, 2.0, 3.0)] == [1, 3, 5]


@each_leaf
@pytest.mark.parametrize("place", ["w", "ws.0"])
def test_a_result_in_place_of_a_weight_is_refused_when_the_model_is_built(place, leaf):
    class Scaled(nn.Module):
        def __init__(self):
            self.ws = []
            if place == "w":
                self.w = 0.01 * leaf(1.0)
            else:
                self.ws.append(0.01 * leaf(1.0))

    with pytest.raises(TypeError, match=rf"Scaled\.{place} is the result of an op.*nn\.Parameter"):
        Scaled()


@each_leaf
def test_a_weight_cannot_be_restarted_as_a_result(leaf):
    model = WithForward(leaf)
    with pytest.raises(TypeError, match="only leaves are trained"):
        model.w = 0.01 * leaf(1.0)
    model.x = model.w * 2  # a state that is computed from the weights


def test_a_model_may_run_while_it_is_built():
    class TriedOut(WithForward):
        def __init__(self):
            super().__init__(Value)
            self(Value(1.0))

    assert names(TriedOut()) == ["w", "mixed.b"]


@pytest.mark.parametrize("name", ["modules", "parameters", "children", "train", "buffers"])
@pytest.mark.parametrize("make", [nn.Module, nn.Sequential, lambda: nn.Neuron(1)])
def test_an_attribute_cannot_hide_a_method(make, name):
    with pytest.raises(AttributeError, match=rf"hide the method {name}\(\).*another name"):
        setattr(make(), name, [nn.ReLU()])
    with pytest.raises(AttributeError, match="hide the method"):
        make().register_buffer(name, [1.0])


class Scale(nn.Module):
    def __init__(self, w):
        self.w = w

    def forward(self, x):
        return cg.as_tensor(self.w).sum() * x[0]


def replace_first_weight(neuron, w):
    neuron.w[0] = w


STAND_INS = [
    (lambda: nn.Linear(1, 1), lambda model, w: setattr(model, "weight", cg.reshape(w, 1, 1))),
    (lambda: nn.Linear(1, 1, bias=False), lambda model, w: setattr(model, "bias", w)),
    (lambda: Scale(cg.tensor(1.0, requires_grad=True)), lambda model, w: setattr(model, "w", w)),
    (lambda: Scale(Value(1.0)), lambda model, w: setattr(model, "w", w)),
    (lambda: Scale([Value(1.0)]), lambda model, w: setattr(model, "w", [w])),
    (lambda: nn.Neuron(1, False), lambda model, w: setattr(model, "b", w)),
    (lambda: nn.Neuron(1, False), replace_first_weight),
]
TRANSFORMS = [
    *[cg.grad, cg.jacobian, cg.hessian, lambda f: cg.grad(cg.grad(f))],
    lambda f: lambda w: cg.jvp(f, (w,), (1.0,))[1],
]


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(("make", "put"), STAND_INS)
@pytest.mark.parametrize("start", [2.0, Value(2.0)])
def test_after_a_transform_the_model_is_as_it_was(make, put, transform, start):
    model = make()
    before = [(name, id(p)) for name, p in model.named_parameters()]

    def f(w):
        put(model, w)
        put(model, w)
        return cg.as_tensor(model([1.0])).sum() + w**2

    def failing(w):
        f(w)
        raise KeyError

    assert cg.as_tensor(transform(f)(start)).item() in (5, 2)
    with pytest.raises(KeyError):
        transform(failing)(start)
    assert [(name, id(p)) for name, p in model.named_parameters()] == before


def test_an_inner_transform_puts_back_the_outer_stand_in():
    layer = nn.Linear(1, 1, bias=False)
    weight = layer.weight

    def inner(v):
        layer.weight = v
        return layer([1.0]).sum()

    def outer(w):
        layer.weight = w
        cg.grad(inner)(np.zeros((1, 1)))
        return layer([3.0]).sum()

    assert cg.grad(outer)(np.ones((1, 1))).item() == 3
    assert layer.weight is weight


def test_a_stand_in_left_in_a_plain_list_does_not_drop_out_in_silence():
    model = Scale([Value(1.0)])

    def f(w):
        model.w[0] = w
        return model([1.0])

    cg.grad(f)(model.w[0])
    with pytest.raises(TypeError, match="assign a whole new list"):
        cg.fit(model, [[1.0]], [1.0], F.mse_loss)


def test_what_a_call_keeps_inside_a_transform_stays():
    model = WithForward(Value)
    model.x = model.z = None
    cg.grad(model)(2.0)
    assert model.z.data == 2
    assert names(model) == ["w", "mixed.b"]
