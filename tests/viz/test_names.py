"""Nodes take their names from labels, modules and the caller's variables."""

import code
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F


def labels(*roots, **options):
    return [label for _, label in cg.to_networkx(*roots, **options).nodes(data="label")]


def test_the_six_stages_of_a_hidden_layer():
    X, y = cg.datasets.moons(100, noise=0.2, seed=0)
    U = cg.randn(2, 8, requires_grad=True)
    w = cg.randn(8, requires_grad=True)
    L = F.binary_cross_entropy_with_logits(cg.relu(X @ U) @ w, y)
    graph = cg.to_networkx(L, symbols={"relu": "α"})
    stages = [graph.nodes[i]["label"] for i in nx.dag_longest_path(graph)]
    assert stages == ["X", "XU", "α(XU)", "α(XU)w", "ℓ(α(XU)w, y)", "L"]
    assert len(graph) == 9


def test_nodes_hold_results_and_edges_hold_ops():
    x = Value(3.0)
    y = x * x
    graph = cg.to_networkx(y)
    assert isinstance(graph, nx.MultiDiGraph)
    assert list(graph.edges(data=True)) == [(0, 1, {"op": "mul", "position": i}) for i in (0, 1)]
    assert graph.nodes[0]["grad"] is None
    y.backward()
    node = cg.to_networkx(y).nodes[0]
    assert (node["value"], node["grad"], node["shape"], node["latex"]) == (3, 6, (), "x")


def test_the_snapshot_is_a_copy():
    w = cg.ones(2, requires_grad=True)
    total = w.sum()
    total.backward()
    node = cg.to_networkx(total).nodes[0]
    node["value"] += 1
    node["grad"] += 1
    assert w.data.tolist() == w.grad.tolist() == [1, 1]


def test_a_leaf_shows_the_value_that_was_used():
    x = Value(3.0)
    y = x * x
    x.data -= 1
    assert cg.to_networkx(y).nodes[0]["value"] == 3


def test_labels_and_symbols_override_variables():
    a, b, c = Value(1.0, label="price"), Value(2.0), Value(3.0)
    total = cg.tanh(a + b) + c
    found = labels(total, symbols={"b": "theta", c: "$c^*$", "tanh": "f"})
    assert found == ["price", "θ", "c^(*)", "price + θ", "f(price + θ)", "total"]


def test_elements_of_lists_and_dicts():
    xs = [Value(1.0), Value(2.0)]
    W = [[Value(1.0), Value(2.0)]]
    params = {"b1": Value(0.0)}
    found = labels(xs[0] * W[0][0] + xs[1] * W[0][1] + params["b1"])
    assert found[:5] == ["x₀", "x₁", "W₀₀", "W₀₁", "b₁"]


def test_a_variable_beats_a_list_but_a_loop_variable_does_not():
    a, b = Value(1.0), Value(2.0)
    both = [a, b]
    w = [Value(1.0), Value(2.0)]
    total = both[0] + both[1]
    for weight in w:
        total = total * weight
    assert labels(total)[:4] == ["a", "b", "w₀", "w₁"]


def test_names_are_found_through_a_helper():
    def show(node):
        return labels(node)

    x = Value(1.0)
    y = x + 1
    assert show(y) == ["x", "y"]


def test_a_plain_name_beats_a_place_in_a_helpers_argument():
    def show(result, wrt):
        return labels(result)

    w = Value(1.0)
    assert show(cg.sin(w), [w])[0] == "w"


def test_plain_text_is_not_misread():
    W_fc1, Z = cg.ones(2, 2), cg.ones(2, 2)
    assert labels(W_fc1 @ Z)[-1] == "W_fc1 Z"
    assert labels(Z.norm(dim=1))[-1] == "‖Z‖_(dim 1)"
    assert labels(Z.norm())[-1] == "‖Z‖"
    assert cg.draw(Z.norm(p=1, dim=1)).min_font_px >= 24


def test_names_in_the_repl_ignore_its_history():
    console = code.InteractiveConsole({"cg": cg})
    for line in ("a = cg.Value(1.0)", "_ = a + 1", "Out = {1: _}", "g = cg.to_networkx(_ * 2)"):
        console.push(line)
    assert [label for _, label in console.locals["g"].nodes(data="label")] == [
        "a",
        "a + 1",
        "2(a + 1)",
    ]


def test_a_numpy_operand_is_a_named_node():
    X = np.arange(6.0).reshape(3, 2)
    w = cg.ones(2, requires_grad=True)
    assert labels(X @ w) == ["w", "X", "Xw"]


def test_long_formulas_give_way_to_short_names():
    x = Value(1.0)
    steps = x
    for _ in range(30):
        steps = cg.tanh(steps + x)
    found = labels(steps)
    assert max(map(len, found)) <= 20
    assert "v₁" in found
    assert len(set(found)) == len(found)


def test_parameters_are_named_by_their_place_in_the_model():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = nn.Sequential(nn.Linear(2, 3), nn.ReLU())
            self.head = nn.Linear(3, 1, bias=False)
            self.gamma = nn.Parameter(cg.ones(1))

        def forward(self, x):
            return self.head(self.body(x)) * self.gamma

    model = Net()
    graph = cg.to_networkx(model(cg.ones(4, 2)))
    paths = {node["path"]: node["label"] for node in graph.nodes.values() if node["path"]}
    expected = {
        "body.0.weight": "W⁽¹⁾",
        "body.0.bias": "b⁽¹⁾",
        "head.weight": "W_head",
        "gamma": "γ",
    }
    assert paths == expected


def test_a_neurons_weights_count_as_its_inputs_do():
    neuron = nn.Neuron(2)
    x = [Value(1.0), Value(2.0)]
    assert sorted(labels(neuron(x))) == ["a", "b", "w₀", "w₁", "x₀", "x₁", "z"]


def test_numbers_are_refused():
    with pytest.raises(TypeError, match="not float"):
        cg.to_networkx(Value(1.0).data)


def test_names_need_neither_matplotlib_nor_networkx():
    script = (
        "import sys, chalkgrad.viz, chalkgrad.viz.graph.names;"
        "assert not {'matplotlib', 'networkx', 'graphviz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_dropout_multiplies_by_a_mask():
    cg.manual_seed(0)
    X = cg.randn(10, 8)
    assert labels(F.dropout(X)) == ["X", "mask", "X ⊙ mask"]
    assert {"mask₁", "mask₂"} <= set(labels(F.dropout(F.dropout(X))))
    assert "mask" not in labels(X * cg.rand(10, 8))
    mask = cg.ones(10, 8)
    assert labels(F.dropout(X) + mask).count("mask") == 1


def test_a_reduction_along_one_axis_says_which():
    X = cg.randn(4, 3)
    assert labels(X.mean(dim=1))[-1] == "mean(X, axis=1)"
    assert labels(X.sum(dim=0).sum())[-1] == "Σ(Σ(X, axis=0))"
    assert labels(X.softmax(dim=1))[-1] == "softmax(X)"


def test_dicts_with_the_same_keys_add_their_own_names():
    l1, l2 = {"w": Value(1.0)}, {"w": Value(2.0), "b": Value(3.0)}
    assert labels(l1["w"] * l2["w"] + l2["b"])[:3] == ["wₗ₁", "wₗ₂", "b"]


def test_a_list_is_spelt_out_beside_a_variable_that_looks_like_its_element():
    w, w0 = [Value(1.0), Value(2.0)], Value(5.0)
    assert labels(w[0] * w[1] + w0)[:3] == ["w[0]", "w[1]", "w₀"]


def test_a_helpers_argument_gives_way_to_the_callers_leaf():
    def square(x):
        return labels(x * x)

    x = Value(2.0)
    assert square(x + 1) == ["x", "x + 1", "(x + 1)(x + 1)"]


def test_a_rebound_variable_leaves_its_leaf_a_word_and_not_a_letter():
    x = Value(2.0)
    x = x * 3
    assert labels(x) == ["input", "x"]


def test_the_same_formula_twice_is_two_names():
    a, b = Value(1.0), Value(2.0)
    assert labels((a + b) * (a + b))[2:4] == ["a + b", "v₁"]


def test_labels_may_clash_if_the_user_says_so():
    assert labels(Value(1.0, label="x") + Value(2.0, label="x"))[:2] == ["x", "x"]
