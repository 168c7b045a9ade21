"""Backpropagation on the diagram: what it says is true, and can be read."""

import random
import re
from itertools import pairwise

import numpy as np
import pytest
from awkward_labels import LABELS
from overlaps import faults
from printed_maths import evaluate

import chalkgrad as cg
from chalkgrad import Value, nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.scene.shapes import Line


def mazur_values(**options):
    i1, i2, b1, b2 = map(Value, [0.05, 0.1, 0.35, 0.6])
    w1, w2, w3, w4, w5, w6, w7, w8 = map(Value, [0.15, 0.2, 0.25, 0.3, 0.4, 0.45, 0.5, 0.55])
    h1, h2 = cg.sigmoid(w1 * i1 + w2 * i2 + b1), cg.sigmoid(b1 + i2 * w4 + w3 * i1)
    o1, o2 = cg.sigmoid(w5 * h1 + w6 * h2 + b2), cg.sigmoid(w7 * h1 + w8 * h2 + b2)
    E = 0.5 * (0.01 - o1) ** 2 + 0.5 * (0.99 - o2) ** 2
    return cg.Stepper(E, [w1, w2, w3, w4, w5, w6, w7, w8], view="network", lr=0.5, **options)


def mazur_tensors(**options):
    x, t = cg.tensor([0.05, 0.1]), cg.tensor([0.01, 0.99])
    W = cg.tensor([[0.15, 0.2], [0.25, 0.3]], requires_grad=True)
    V = cg.tensor([[0.4, 0.45], [0.5, 0.55]], requires_grad=True)
    o = cg.sigmoid(V @ cg.sigmoid(W @ x + 0.35) + 0.6)
    E = 0.5 * ((o - t) ** 2).sum()
    return cg.Stepper(E, view="network", lr=0.5, **options)


@pytest.mark.parametrize("make", [mazur_values, mazur_tensors])
def test_mazurs_example(make):
    s = make(digits=6)
    text = "\n".join(map(str, s))
    for number in ("0.298371", "0.082167", "0.358916", "0.149781", "0.291028"):
        assert number in text
    last = {text.text for text in s.draw(-1).scene.texts}
    assert {"→ 0.358916", "→ 0.149781", "→ 0.291028"} <= last
    backward = [step.index for step in s if step.phase == "backward"]
    assert sum(bool(re.match(r"∇ [^?]", t.text)) for t in s.draw(backward[-1]).scene.texts) == 8


@pytest.mark.parametrize("theme", ["light", "dark", "print"])
def test_frames_are_legible_and_still(theme):
    s = mazur_values(digits=6, theme=theme)
    frames = [s.draw(i) for i in (0, 5, 11, -1)]
    assert all(frame.min_font_px >= 24 and not faults(frame.scene) for frame in frames)
    for name in ("neuron-1-1/outline", "edge-2-2-1/outline", "loss/outline"):
        assert len({frame.scene.groups[name].bounds for frame in frames}) == 1


def random_loss(seed):
    """A loss and its parameters, in one of the ways that people write networks."""
    random.seed(seed)
    cg.manual_seed(seed)
    sizes = [random.choice([1, 2, 2, 3, 4]) for _ in range(random.randint(2, 4))]
    f, examples = random.choice([cg.sigmoid, cg.tanh, cg.relu]), random.choice([1, 1, 3])
    X, style = cg.randn(examples, sizes[0]), seed % 5
    if style < 2:
        if style == 0:
            layers = [nn.Layer(m, n, activation=f) for m, n in pairwise(sizes)]
            parameters = [p for layer in layers for p in layer.parameters()]
        else:
            shared = Value(0.3)
            Ws = [
                [[Value(random.gauss(0, 1)) for _ in range(m)] for _ in range(n)]
                for m, n in pairwise(sizes)
            ]
            parameters = [shared, *(w for W in Ws for row in W for w in row)]
            layers = [
                lambda a, W=W: [
                    f(sum(w * x for w, x in zip(r, a, strict=True)) + shared) for r in W
                ]
                for W in Ws
            ]
        loss = 0
        for a in X.tolist():
            for layer in layers:
                a = layer(a)
                a = a if isinstance(a, list) else [a]
            loss = loss + sum((g - 0.5) ** 2 for g in a)
        return loss + 0.1 * sum(p**2 for p in parameters) * (seed % 2), parameters
    parameters, a = [], X.T if style == 4 else X
    for k, (m, n) in enumerate(pairwise(sizes)):
        a = hidden = f(a) if k else a
        if style == 2:
            layer = nn.Linear(m, n)
            parameters, a = [*parameters, *layer.parameters()], layer(a)
        elif style == 3:
            W, b = cg.randn(m, n, requires_grad=True), cg.randn(n, requires_grad=True)
            parameters, a = [*parameters, W, b], a @ W + b
        else:
            W = cg.randn(n, m, requires_grad=True)
            parameters, a = [*parameters, W], W @ a + 0.2
    is_classifier = sizes[-1] > 1 and style < 4 and seed % 3
    loss = F.cross_entropy(a, [1] * examples) if is_classifier else ((f(a) - 0.5) ** 2).mean()
    if seed % 2:
        loss = loss + 0.1 * (parameters[0] ** 2).sum() + 0.2 * (hidden**2).sum()
    return loss, parameters


def numbers_in(line):
    """The value of each side of an equation that has only numbers."""
    sides = line.split(" = ")[1:]
    plain = [
        x
        for x in sides
        if not re.search(r"[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹]|⋯", re.sub(r"exp|ln|σ|tanh|ReLU|step", "", x))
    ]
    return [float(evaluate(side)) for side in plain]


@pytest.mark.parametrize("seed", range(40))
def test_the_equations_add_up_to_the_gradients_of_backward(seed):
    loss, parameters = random_loss(seed)
    s = cg.Stepper(loss, view="network", digits=7)
    loss.backward()
    assert all(s.gradient(p) is None for p in parameters)
    for step in s:
        said = step.explanation
        answers = []
        for equation in (said.equation, *(term for _, term in said.clauses)):
            values = numbers_in(equation.text)
            assert np.allclose(values, values[-1:], atol=1e-4), equation.text
            answers += values[-1:]
        s.goto(step.index)
        if step.phase == "backward":
            assert np.isclose(
                step.node.grad if step.node.op is None else step.total, answers[0], atol=1e-5
            ).any()
            assert np.array_equal(s.gradient(step.node), step.total)
    for p in parameters:
        assert np.allclose(s.gradient(p), p.grad)


@pytest.mark.parametrize("seed", range(10))
def test_random_networks_fit_a_slide(seed):
    s = cg.Stepper(random_loss(seed)[0], view="network")
    frame = s.draw(-1)
    assert frame.min_font_px >= 24
    assert not faults(frame.scene)


def test_a_tensors_gradient_fills_up():
    first, second = mazur_tensors()[7:9]
    assert np.allclose(first.total, [[0.082167, 0], [0, 0]], atol=1e-6)
    assert np.allclose(second.contribution, [[0, 0.082668], [0, 0]], atol=1e-6)


def test_an_input_in_wrt_gets_a_step():
    x1, x2, w1, w2, b = map(Value, [2, 0, -3, 1, 6.8813735870195432])
    o = (x1 * w1 + x2 * w2 + b).tanh()
    s = cg.Stepper(o, x1, view="network")
    assert s[-1].lines() == ["∂o/∂x₁ = w₁δ = −3 · 0.5 = −1.5"]
    assert len(s) == 3


@pytest.mark.filterwarnings("ignore:no installed font")
@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text(label):
    w = Value(0.5, label=label)
    h = cg.tanh(w * 2 + 1)
    h.label = label
    s = cg.Stepper((h - 1) ** 2, view="network")
    assert "<script" not in s.draw(-1).svg
    assert " ".join(label.splitlines()) in str(s[-1])


def test_weights_with_no_names_go_by_their_places():
    s = cg.Stepper((Value(2.0) * cg.relu(Value(0.5) * 3 + Value(1.0)) - 1) ** 2, view="network")
    assert s[-2].lines() == ["∂L/∂w⁽¹⁾₁ = δ⁽¹⁾ · x = 16 · 3 = 48"]
    assert s[-1].lines() == ["∂L/∂b⁽¹⁾ = δ⁽¹⁾ = 16"]


def test_refusals_name_the_way_out():
    loss = random_loss(0)[0]
    for options in ({"by": "named"}, {"fold": False}):
        with pytest.raises(ValueError, match="leave out"):
            cg.Stepper(loss, view="network", **options)
    model = nn.Sequential(nn.Linear(2, 3), nn.LayerNorm(3), nn.Linear(3, 1))
    with pytest.raises(ValueError, match="several sums"):
        cg.Stepper(model(cg.randn(2)).sum(), view="network")
    with pytest.raises(ValueError, match="no neuron"):
        cg.Stepper(cg.sin(Value(1.0)), view="network")


def distance(box, lines):
    points = []
    for line in lines:
        p, t = np.array(line.points), np.linspace(0, 1, 200)[:, None]
        if line.curved:
            for a, b, c, d in (p[i : i + 4] for i in range(0, len(p) - 1, 3)):
                points.append((1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d)
        else:
            points.append(p[0] + t * (p[-1] - p[0]))
    points = np.concatenate(points)
    return np.hypot(*(points - np.clip(points, box[:2], box[2:])).T).min()


@pytest.mark.parametrize("sizes", [(2, 2, 1), (2, 3, 1), (3, 3, 2), (3, 4)])
@pytest.mark.parametrize("view", ["network", "neuron", "step"])
def test_each_weight_is_unmistakably_on_its_own_edge(sizes, view):
    random.seed(0)
    model = nn.MLP(sizes[0], list(sizes[1:]))
    if view == "step":
        drawing = cg.Stepper(
            model([1.0] * sizes[0]) if sizes[-1] == 1 else sum(model([1.0] * sizes[0])),
            view="network",
        ).draw(0)
    else:
        drawing = cg.draw(model, view=view, values=True)
    assert not faults(drawing.scene)
    groups = drawing.scene.groups
    edges = {name: group for name, group in groups.items() if re.fullmatch(r"edge[-\d]+", name)}
    lines = {
        name: [x for x in group.shapes if isinstance(x, Line)] for name, group in edges.items()
    }
    for name in edges:
        label = groups.get(f"{name}/outline", groups[f"{name}/value"]).bounds
        others = [line for other in edges if other != name for line in lines[other]]
        own = distance(label, lines[name])
        assert own < 14
        assert distance(label, others) > max(16, 1.4 * own)


def texts_in(drawing, group):
    return [shape.text for shape in drawing.scene.groups[group].shapes]


def test_every_frame_states_the_loss_and_its_targets():
    s = mazur_tensors()
    for drawing in (s.draw(), s.draw(7), s.draw(-1)):
        assert texts_in(drawing, "targets") == ["$t_{1} = 0.01$", "$t_{2} = 0.99$"]
        assert "o_{2} - t_{2}" in "".join(texts_in(drawing, "loss-formula"))
        assert not faults(drawing.scene)


def test_a_batch_states_no_formula_for_its_loss():
    t = cg.zeros(3, 1)
    loss = F.mse_loss(nn.Linear(2, 1)(cg.ones(3, 2)), t)
    assert not {"targets", "loss-formula"} & {*cg.Stepper(loss, view="network").draw().scene.groups}


@pytest.mark.parametrize(
    "after", [cg.stack, lambda a: cg.stack(a[::-1]), lambda a: cg.softmax(cg.stack(a), 0)]
)
def test_output_neurons_keep_their_activation_when_they_are_packed(after):
    layer = nn.Layer(2, 2, activation="sigmoid", weights=[[1, 0], [0, -1]])
    s = cg.Stepper(after(layer([1.0, 2.0])), view="network")
    text = "\n".join(map(str, s))
    assert "σ(1) = 0.731" in text
    assert "σ(−2) = 0.119" in text
    assert "linear" not in [shape.text for shape in s.draw(-1).scene.texts]


def test_the_last_frame_shows_the_new_embedding_that_its_sums_use():
    cg.manual_seed(0)
    table, layer = nn.Embedding(5, 2), nn.Linear(2, 2)
    x = table(cg.tensor(1))
    loss = F.mse_loss(layer(x).tanh(), cg.tensor([0.5, 0.1]))
    stepper = cg.Stepper(loss, view="network", lr=0.5)
    texts = [text.text.replace("−", "-") for text in stepper.draw(len(stepper) - 1).scene.texts]
    shown = [float(text[2:]) for text in texts if re.fullmatch(r"→ [-\d.]+", text)]
    loss.backward()
    for new in (table.weight - 0.5 * table.weight.grad)[1].tolist():
        assert pytest.approx(new, abs=0.006) in shown
