"""Each option of ``draw`` changes the figure or is refused, in every view."""

import inspect
import random
import re
from typing import Any, NamedTuple

import pytest
from matplotlib.figure import Figure

import chalkgrad as cg
from chalkgrad import Value, nn

VIEWS = ["flow", "circuit", "neuron", "network"]


class Case(NamedTuple):
    model: Any
    x: Any
    loss: Any
    weight: Any


def random_case(seed):
    """A small network that has something for every option to change. Odd seeds use tensors."""
    rng = random.Random(seed)
    cg.manual_seed(seed)
    sizes = [1, 1, 1] if seed % 2 == 0 else [rng.randint(2, 3), 2, 1]
    weights = [[[rng.uniform(0.3, 1) for _ in range(m)]] * n for m, n in [sizes[:2], sizes[1:]]]
    model = nn.MLP(sizes[0], sizes[1:], activation="tanh", weights=weights)
    x = [Value(rng.uniform(0.3, 1)) for _ in range(sizes[0])]
    if seed % 2:
        model, x = nn.to_tensor(model), cg.rand(1, sizes[0])
    loss = (model(x) - 3) ** 2
    loss = loss.sum() if seed % 2 else loss
    loss.backward()
    return Case(model, x, loss, next(iter(model.parameters())))


def choices(case):
    """For each option, what else to pass, and two choices that ask for different figures."""
    tensors = isinstance(case.x, cg.Tensor)
    return {
        "symbols": ({}, None, {"tanh": "α"}),
        "theme": ({}, "light", "dark"),
        "title": ({}, "", "A title"),
        "digits": ({"values": True}, 2, 4),
        "values": ({}, False, True),
        "grads": ({}, False, True),
        "shapes": ({"values": False}, True, False) if tensors else None,
        "legend": ({"grads": True}, True, False),
        "highlight": ({}, (), case.weight),
        "path": ({}, None, case.weight),
        "blanks": ({}, False, [case.weight]),
        "hide": ({}, (), [case.weight]),
        "colors": ({}, None, {case.weight: "gold"}),
        "notation": ({}, "layers", "matrix"),
        "fold": ({}, False, 3),
        "direction": ({}, "right", "down"),
        "rows": ({}, 1, 2),
        "weights": ({}, False, True),
        "generic": ({}, False, True),
        "inputs": ({}, None, list("pqr"[: case.x.shape[1] if tensors else 1])),
        "outputs": ({}, None, ["q"]),
        "x": ({}, None, case.x),
    }


def test_every_option_is_tried():
    named = set(inspect.signature(cg.draw).parameters) - {"root_or_model", "view"}
    assert named - set(choices(random_case(0))) == {"ax", "max_neurons", "depth"}  # see below


def figure(_subject, view, **options):
    try:
        return cg.draw(_subject, view, **options).svg
    except (TypeError, ValueError) as error:
        return error


@pytest.mark.thorough
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("seed", range(4))
def test_each_option_changes_the_figure_or_is_refused(seed, view):
    case, ignored = random_case(seed), []
    parameters, usual = inspect.signature(cg.draw).parameters, figure(case.loss, view)
    for option, choice in choices(case).items():
        if choice is not None:
            others, *pair = choice
            _subject = case.model if option == "x" else case.loss
            is_usual = pair[0] == parameters[option].default and not others and option != "x"
            first = usual if is_usual else figure(_subject, view, **others, **{option: pair[0]})
            second = figure(_subject, view, **others, **{option: pair[1]})
            if isinstance(second, Exception):
                assert option in str(second), second
            elif first == second:
                ignored.append(option)
    assert ignored == []
    assert figure(case.loss, view) == usual  # or any option would seem to change it


@pytest.mark.parametrize("view", VIEWS)
def test_options_that_need_a_wide_layer_or_axes(view):
    layer, ax = nn.Layer(1, 5), Figure().subplots()
    few, many = (figure(layer([1.0]), view, max_neurons=most) for most in (3, 5))
    assert "max_neurons" in str(many) if view in VIEWS[:2] else few != many
    cg.draw(layer([1.0]), view, ax=ax)
    assert len(ax.artists) == 1


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("option", ["values", "grads", "shapes", "legend", "weights", "generic"])
@pytest.mark.parametrize("mistake", [["name"], "no"])
def test_a_switch_takes_only_true_or_false(view, option, mistake):
    with pytest.raises(TypeError, match=option):
        cg.draw(random_case(0).loss, view, **{option: mistake})


@pytest.mark.parametrize("view", VIEWS[2:])
@pytest.mark.parametrize(
    "options", [{"symbols": {"reul": "α"}}, {"inputs": 1}, {"outputs": {"a": "b"}}, {"fold": False}]
)
def test_a_diagram_refuses_what_it_cannot_use(view, options):
    with pytest.raises((TypeError, ValueError), match=f"{next(iter(options))}="):
        cg.draw(nn.Neuron(1), view, **options)


@pytest.mark.parametrize("view", VIEWS)
def test_only_blocks_have_a_depth(view):
    with pytest.raises(TypeError, match="'depth' for this view; it is for view='blocks'"):
        cg.draw(nn.Linear(1, 1), view, depth=0)


def test_help_explains_every_option():
    for option in inspect.signature(cg.draw).parameters:
        assert re.search(rf"^ +{option}  +\S", cg.draw.__doc__, re.MULTILINE), option


@pytest.mark.parametrize("name", ["MLP", "Layer", "Neuron"])
def test_the_name_of_a_class_does_not_choose_its_view(name):
    def forward(self, x):
        return x + self.linear(x).relu()  # No diagram of neurons can show this shortcut.

    model = type(name, (nn.Module,), {"forward": forward})()
    model.linear = nn.Linear(2, 2)
    assert cg.draw(model).svg == cg.draw(model, "flow").svg
