import copy
import pickle

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn


class Untidy(nn.Module):
    """It forgets super().__init__(), and keeps its layers in plain containers."""

    def __init__(self):
        shared = nn.Linear(2, 2)
        self.twice = [shared, shared]
        self.named = {"head": (nn.Linear(2, 1, bias=False),)}
        self.scale = nn.Parameter([2.0])
        self.shift = cg.zeros(1, requires_grad=True)
        self.gain = Value(1.0)
        self.constant = cg.ones(2)

    def forward(self, x):
        self.hidden = [self.twice[1](self.twice[0](x))]
        self.score = self.gain * 2
        return self.named["head"][0](self.hidden[0]) * self.scale * self.score + self.shift


NAMES = ["scale", "shift", "gain", "twice.0.weight", "twice.0.bias", "named.head.0.weight"]


def names(model):
    return [name for name, _ in model.named_parameters()]


def numbers(model):
    return {key: x.tolist() for key, x in model.state_dict().items()}


def test_parameters_are_found_in_plain_containers_once_each():
    model = Untidy()
    assert names(model) == NAMES
    assert len(model.parameters()) == 6
    assert next(model.parameters()) is model.scale
    assert len(model.children()) == 2
    assert [path for path, _ in model.named_modules()] == ["", "twice.0", "named.head.0"]
    assert set(model.state_dict()) == {*NAMES, "twice.1.weight", "twice.1.bias"}


def test_results_that_forward_keeps_are_not_parameters():
    model = Untidy()
    model(cg.ones(3, 2))
    assert names(model) == NAMES
    with cg.no_grad():
        model(cg.ones(3, 2))
    assert names(model) == NAMES


def test_cycles_are_walked_once():
    model = nn.Sequential(nn.Linear(1, 1))
    model[0].parent = model
    model.loop = []
    model.loop.append(model.loop)
    assert names(model) == ["0.weight", "0.bias"]
    assert "..." in repr(model)
    assert names(copy.deepcopy(model.apply(lambda module: None))) == names(model)


@pytest.mark.parametrize("make", [lambda: nn.Linear(2, 1), lambda: nn.MLP(2, [2, 1]), Untidy])
def test_frozen_parameters_are_still_saved_and_can_thaw(make):
    model = make()
    before = names(model)
    assert names(model.requires_grad_(False)) == before
    assert not any(p.requires_grad for p in model.parameters())
    assert names(copy.deepcopy(model)) == before
    assert model.requires_grad_()(cg.ones(2)).requires_grad


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize(
    "make",
    [
        Untidy,
        lambda: nn.MLP(2, [3, 2, 1], activation=["tanh", "leaky_relu", "identity"]),
        lambda: nn.Sequential(cg.features.Polynomial(2), nn.Linear(6, 1), cg.relu, nn.ELU()),
    ],
)
def test_a_model_that_has_run_can_be_copied(make, clone):
    model = make()
    out = model([0.5, -1.0])
    out.backward()
    twin = clone(model)
    assert twin([0.5, -1.0]).item() == out.item()
    assert not set(twin.parameters()) & set(model.parameters())
    assert names(twin) == names(model)


def test_zero_grad():
    model = Untidy()
    model(cg.ones(2)).backward()
    model.zero_grad(set_to_none=False)
    assert model.scale.grad.tolist() == [0]
    model.zero_grad()
    assert model.scale.grad is None
    assert model.gain.grad == 0


def test_a_state_dict_is_a_copy_in_both_directions():
    model = nn.Linear(2, 1)
    saved = model.state_dict()
    before = numbers(model)
    model.weight.data += 1
    model.load_state_dict(saved)
    saved["weight"].data += 1
    assert numbers(model) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bias": np.zeros(3)}, r"'bias' has shape \(3,\), but the model's has \(1,\)"),
        ({"extra": 1.0}, "unexpected keys: 'extra'"),
        ({"bias": None}, "missing keys: 'bias'"),
        ({"bias": ["a"]}, "'bias': .*text"),
    ],
)
def test_weights_that_do_not_fit_change_nothing(change, message):
    model = nn.Linear(2, 1)
    before = numbers(model)
    state = {"weight": np.ones((1, 2)), "bias": np.ones(1)} | change
    with pytest.raises(RuntimeError, match=message):
        model.load_state_dict({key: x for key, x in state.items() if x is not None})
    assert numbers(model) == before


def test_loading_part_of_a_model():
    model = nn.Linear(1, 1, dtype=cg.float32)
    assert model.load_state_dict({"weight": [[3]], "x": 0}, strict=False) == (["bias"], ["x"])
    assert model.weight.item() == 3
    assert model.weight.dtype == cg.float32
    with pytest.raises(TypeError, match=r"cg\.load"):
        model.load_state_dict("weights.npz")


def test_buffers_are_saved_but_not_trained():
    model = nn.Linear(1, 1)
    model.register_buffer("mean", [2.0])
    assert list(model.state_dict()) == ["weight", "bias", "mean"]
    assert names(model) == ["weight", "bias"]
    assert nn.Sequential(model).buffers()[0] is model.mean
    assert "mean" not in nn.Linear(1, 1).state_dict()


def test_modes_reach_every_module():
    model = Untidy()
    assert model.training
    assert not any(module.training for module in model.eval().modules())
    assert all(module.training for module in model.train().modules())
    with pytest.raises(TypeError, match=r"cg\.fit"):
        model.train(cg.ones(2))


def test_to_keeps_the_same_parameters():
    model = nn.Linear(2, 1)
    weight = model.weight
    model([1.0, 2.0]).backward()
    assert model.to(cg.float).to("cpu").weight is weight
    assert weight.dtype == weight.grad.dtype == model(cg.ones(2).float()).dtype == cg.float32
    assert model.double().weight.dtype == cg.float64
    with pytest.raises(ValueError, match="only on the CPU"):
        model.to("cuda")
    with pytest.raises(TypeError, match="int64"):
        model.to(cg.long)


def test_a_sequential_that_forgot_super_init_says_so():
    class Forgetful(nn.Sequential):
        def __init__(self):
            self.size = 1

    with pytest.raises(AttributeError, match=r"super\(\)\.__init__"):
        Forgetful()(1.0)


def test_a_missing_forward_says_so():
    with pytest.raises(NotImplementedError, match="ModuleList has no forward"):
        nn.ModuleList([nn.ReLU()])(1.0)


def test_sequential_is_a_row_of_layers():
    model = nn.Sequential(nn.Linear(1, 2), cg.tanh, nn.Linear(2, 1))
    assert "(1): tanh" in repr(model)
    assert model[-1] is list(model)[2]
    assert model[1:](model[0]([1.0])).item() == model([1.0]).item()
    assert names(model[2:].append(nn.ReLU()).append(nn.Linear(1, 1, bias=False))) == [
        "2.weight",
        "2.bias",
        "3.weight",
    ]
    model[2] = nn.Identity()
    assert names(model) == ["0.weight", "0.bias"]
    named = nn.Sequential({"hidden": nn.ReLU()})
    named.hidden = nn.Linear(1, 1, bias=False)
    assert named.hidden is named[0]
    assert names(named) == ["hidden.weight"]
    with pytest.raises(TypeError, match=r"write ReLU\(\)"):
        nn.Sequential(nn.ReLU)
    with pytest.raises(IndexError, match="no layer 3"):
        model[3]


@pytest.mark.parametrize(("make", "name"), [(Untidy, "scale"), (lambda: nn.Linear(1, 1), "bias")])
def test_a_replaced_parameter_stays_a_parameter_or_is_refused(make, name):
    model = make()
    before, old = names(model), getattr(model, name)
    with pytest.raises(TypeError, match=rf"{name}\.data -= "):
        setattr(model, name, old - 1)
    assert getattr(model, name) is old
    with cg.no_grad():
        setattr(model, name, old - 1)
    assert names(model) == before
    assert getattr(model, name).requires_grad


def test_a_transform_can_put_its_variable_in_a_parameters_place():
    layer = nn.Linear(1, 1, bias=False)

    def squared_output(w):
        layer.weight = w
        return layer([3.0]).sum() ** 2

    assert cg.grad(squared_output)(np.ones((1, 1))).item() == 18
    assert cg.hessian(squared_output)(np.ones((1, 1))).item() == 18


def test_a_module_added_to_a_sequential_by_name_is_applied():
    model = nn.Sequential(nn.Linear(2, 3))
    model.add_module("squash", nn.Tanh())
    model.head = None
    model.head = nn.Linear(3, 1)
    assert model.head is model[2]
    assert model.cpu()(cg.ones(2)).shape == (1,)
    assert names(model) == ["0.weight", "0.bias", "head.weight", "head.bias"]


def test_a_slice_of_a_module_list_is_numbered_from_zero():
    layers = nn.ModuleList([nn.ReLU(), nn.Linear(1, 1)])
    assert names(layers[1:]) == ["0.weight", "0.bias"]


def test_a_child_that_overrides_train_is_asked():
    class AlwaysEvaluating(nn.Dropout):
        def train(self, mode=True):
            return super().train(False)

    model = nn.Sequential(nn.Linear(1, 1), AlwaysEvaluating(1.0))
    model[0].parent = model
    assert [module.training for module in model.train().modules()] == [True, True, False]
    assert cg.fit(model, [1.0], [5.0], nn.MSELoss(), epochs=300, lr=0.1).loss[-1] < 1e-3


def test_parameters_are_saved_before_buffers():
    model = nn.Module()
    model.register_buffer("mean", [0.0])
    model.scale = nn.Parameter([1.0])
    assert list(model.state_dict()) == ["scale", "mean"]


def test_a_buffer_is_the_tensor_that_was_registered():
    model, mean = nn.Module(), cg.zeros(2)
    model.register_buffer("mean", mean)
    assert model.mean is mean
