"""explore's Python side: its numbers are the library's, and its pictures are never false."""

import cProfile
import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
from awkward_labels import LABELS
from overlaps import faults

import chalkgrad as cg
from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.formula.terms import number
from chalkgrad.viz.layout.compose import compose
from chalkgrad.viz.live.explore import pictures
from chalkgrad.viz.live.explore.lettering import FIELD, RADICAL, RULE
from chalkgrad.viz.live.messages import encode
from chalkgrad.viz.live.page import collecting
from chalkgrad.viz.themes import THEMES


def neuron(w, b, x, y):
    z = w * x + b
    a = cg.tanh(z)
    L = (a - y) ** 2
    return L


def forked(x):
    if x > 2:
        raise ValueError("too far")
    if x < -2:
        return 0
    return x * x if x > 0 else cg.exp(-x)


FORMS = [
    *("{} + {}", "{} - {}", "{} * {}", "{} / {}", "-{}", "{} ** 2", "{} ** 3", "3 * {}", "1 - {}"),
    *("cg.tanh({})", "cg.relu({})", "cg.sigmoid({})", "cg.sqrt({})", "cg.log({})", "abs({})"),
    *("cg.exp({})", "cg.sin({})", "cg.maximum({}, {})", "2 ** {}", "{} * -2"),
]


def random_function(chance):
    """f, and the same lines ending in a Stepper, which sees f's variables."""
    known, lines = ["a", "b"], []
    for name in "cdeh":
        operands = known[-1], chance.choice(known)
        lines.append(f"    {name} = {chance.choice(FORMS).format(*operands)}")
        known.append(name)
    body, names = "\n".join(lines), {"cg": cg}
    exec(f"def f(a, b):\n{body}\n    return h\n", names)
    exec(f"def stepped(a, b):\n{body}\n    return cg.Stepper(h)\n", names)
    return names["f"], names["stepped"]


def spelt(lettering):
    """The characters that the marks paint."""
    keys = [key for key, *_ in lettering["marks"] if key not in (FIELD, RADICAL, RULE)]
    return "".join(map(plain, keys))


def bare(text):
    """Without spaces, or what only one of text and typeset maths needs."""
    text = text.translate(str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻₁₂", "0123456789−12"))
    return "".join(c for c in text if c not in " /^√·")


def slots_in(part):
    _, attributes, children = part
    own = [attributes["data-slot"]] if "data-slot" in attributes else []
    return own + [slot for child in children for slot in slots_in(child)]


@pytest.mark.parametrize("seed", range(12))
def test_every_number_is_the_librarys(seed):
    chance = random.Random(seed)
    f, stepped = random_function(chance)
    page = cg.explore(f, a=0.7, b=1.3)
    (layouts,) = page.opening({})["graphs"]
    for size in (0, 1e-6, 3, 2000):
        values = {name: chance.uniform(-size, size) for name in "ab"}
        inputs = {name: cg.Value(x) for name, x in values.items()}
        with np.errstate(all="ignore"), cg.autograd.diagnosis.quietly():
            stepper = stepped(**inputs)
            nodes = cg.autograd.node.ancestors(stepper.root)
            page.answer({"values": values})
            for step in stepper:
                stepper.goto(step.index)
                frame = page.answer({"step": step.index})
                encode(frame)
                assert frame["said"] == step.lines()
                numbers = frame["numbers"]
                i = nodes.index(step.node)
                assert numbers[f"value-{i}"] == number(step.value).text
                for i, node in enumerate(nodes):
                    gradient, shown = stepper.gradient(node), numbers.get(f"gradient-{i}")
                    expected = None if gradient is None else number(gradient).text
                    assert shown == expected
                if step.local is not None:
                    assert numbers[f"slope-{step.index}"] == number(step.local).text
                assert all(bare(spelt(frame["lettering"][x])) == bare(x) for x in numbers.values())
                check_caption(frame["caption"], step.explanation)
                for layout in layouts:
                    parts = [layout["parts"][i] for i in layout["steps"][step.index + 1]]
                    assert {slot for part in parts for slot in slots_in(part)} <= numbers.keys()
            stepper.root.backward()
        np.testing.assert_equal(page.result, stepper.root.data)
        np.testing.assert_equal(page.gradients, {k: x.grad or 0.0 for k, x in inputs.items()})


def check_caption(caption, said):
    texts = {"equation": said.equation.text, "now": f"now {said.now}" if said.now else ""}
    texts["reason"] = said.reason()
    assert caption.keys() == {name for name, text in texts.items() if text}
    for name, lettering in caption.items():
        painted, text = bare(spelt(lettering)), bare(texts[name])
        marks = [key for key, *_ in lettering["marks"]]
        # A root, a stacked fraction and an exponent do without some of the text's brackets.
        if RADICAL in marks or "^" in texts[name] or ("/" in texts[name] and name == "reason"):
            painted, text = (x.replace("(", "").replace(")", "") for x in (painted, text))
        assert painted == text


def test_a_negative_number_gets_brackets_and_moves_nothing():
    page = cg.explore(lambda a, b: a - b**2, a=1, b=2)
    seen = [page.answer({"values": {"b": b}, "step": 0}) for b in (2, -0.0123, -1e-9)]
    equations = [frame["caption"]["equation"] for frame in seen]
    assert [spelt(x).split("=")[2] for x in equations] == ["22", "(−0.0123)2", "(−1×10−9)2"]
    fixed = [[x for x in each["marks"] if x[0] in (FIELD, "${=}$")] for each in equations]
    assert fixed[0] == fixed[1] == fixed[2]


def test_each_slot_is_on_its_own_card():
    page = cg.explore(neuron, w=0.5, b=-1, x=1.5, y=1)
    for layout in page.opening({})["graphs"][0]:
        found = {part[1]["data-id"]: slots_in(part) for part in layout["parts"] if slots_in(part)}
        for i in range(9):
            assert found[f"node-{i}/value"] == [f"value-{i}"]
            assert found[f"node-{i}/gradient"] == [f"gradient-{i}"]


@pytest.mark.parametrize("view", ["flow", "circuit"])
def test_the_widest_numbers_overlap_nothing(view):
    run = cg.explore(neuron, w=0.5, b=-1, x=1.5, y=1)._run
    for schematics, arrangement in pictures._layouts(run, view):
        for step in (-1, 4, 9, run.steps - 1):
            assert not list(faults(compose(schematics.at(step), arrangement, THEMES["light"])))


def test_each_branch_has_its_own_picture_and_errors_pass():
    page = cg.explore(forked, x=1)
    assert len(page.opening({})["graphs"]) == 2
    frames = {x: page.answer({"values": {"x": x}}) for x in (-3, -1, 2.5, 1)}
    assert (frames[1]["graph"], frames[-1]["graph"], frames[-3]["graph"]) == (0, 1, None)
    assert frames[-3]["gradients"] == {"x": "0"}
    assert "ValueError: too far" in frames[2.5]["notice"]
    assert not frames[2.5].keys() & {"graph", "result", "gradients"}
    assert (frames[1]["notice"], page.gradients) == ("", {"x": 2})
    page.set(x=3)
    assert "raises ValueError: too far" in repr(page)
    with pytest.raises(ValueError, match="too far"):
        _ = page.result


def test_a_graph_that_was_not_drawn_is_listed():
    page = cg.explore(lambda x, k: x * k.data, x=1, k=2)
    assert page.opening({})["frame"]["graph"] == 0
    frame = page.answer({"values": {"k": 1.234}})
    assert frame["graph"] is None
    assert frame["listing"] == [["x", "1", "1.23"], ["f = 1.23x", "1.23", "1"]]


def test_descent_leaves_held_inputs_and_reset_undoes_it():
    start = {"w": 0.5, "b": -1.0, "x": 1.5, "y": 1.0}
    page = cg.explore(neuron, **start, hold=["x", "y"], lr=0.25)
    gradients, pushed = page.gradients, []
    page.listeners.append(pushed.append)
    page.descend()
    assert page.values == start | {k: start[k] - 0.25 * gradients[k] for k in "wb"}
    assert pushed[0]["values"] == page.values
    assert page.answer({"do": "reset"})["values"] == start


def test_descent_refuses_a_gradient_that_is_not_finite():
    page = cg.explore(lambda x: cg.sqrt(x), x=-1)
    frame = page.answer({"do": "descend"})
    assert page.values == {"x": -1}
    assert "x would become nan" in frame["notice"]
    assert "sqrt(-1) = nan" in frame["notice"]
    assert page.answer({"values": {"x": 0}})["gradients"] == {"x": "∞"}


def test_the_address_brings_the_settings_back():
    first, second = (cg.explore(lambda lr, step: lr * step, lr=1, step=2) for _ in range(2))
    frame = first.answer({"values": {"lr": 1 / 3}, "lr": 0.5, "hold": ["step"], "step": 1})
    assert second.opening(frame["settings"])["frame"] == frame
    junk = {"at.lr": "nan", "at.z": "1", "lr": "-1", "hold": "q", "step": "x", "other": ""}
    assert second.opening(junk)["frame"] == frame


def test_inputs_may_be_named_like_options():
    page = cg.explore(lambda f, start, theme, /, hold, self: f * hold, **dict.fromkeys(
        ["f", "start", "theme", "hold", "self"], 2))  # fmt: skip
    page.set(self=1, f=3)
    assert page.result == 6
    page = cg.explore(lambda lr: lr * lr, {"lr": 1}, lr=0.25)
    page.descend()
    assert page.values == {"lr": 0.5}


@pytest.mark.parametrize(
    ("f", "keywords", "message"),
    [
        (lambda w: w, {}, "w needs a start"),
        (lambda w: w, {"w": 1, "v": 2}, "v is neither"),
        (lambda w: w, {"w": [1, 2]}, "one number"),
        (lambda w: w, {"w": math.nan}, "finite"),
        (lambda w: w, {"w": (0, 1)}, "start, low, high"),
        (lambda w: w, {"w": (5, 0, 1)}, "start in range"),
        (lambda w: w, {"w": 1, "hold": "x"}, "no input 'x'"),
        (lambda w: w, {"w": 1, "lr": 0}, "positive"),
        (lambda w: w, {"w": 1, "view": "network"}, "unknown view"),
        (lambda w: None, {"w": 1}, "must return one number"),
        (lambda w: (w * cg.ones(3)).sum(), {"w": 1}, "arrays"),
        (lambda w: sum(w * i for i in range(30)), {"w": 1}, "limit is 30"),
        (lambda **k: 0, dict.fromkeys("abcdefghijklm", 1), "1 to 12"),
    ],
)
def test_bad_arguments(f, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cg.explore(f, **keywords)


@pytest.mark.parametrize(
    "event",
    [{"values": {"z": 1}}, {"values": [1]}, {"step": 0.5}, {"do": "x"}, {"hold": [[]]}, {"x": 1}],
)
def test_a_bad_event_changes_nothing(event):
    page = cg.explore(lambda w: w * w, w=1)
    before = page.answer({})
    with pytest.raises(ValueError):
        page.answer({"values": {"w": 2}, "lr": 3} | event)
    assert page.answer({}) == before


def test_names_come_from_the_function_and_its_helpers():
    def unit(u):
        h = cg.where(u > 0, u, u * u)
        return h

    def loss(w):
        z = w + 1
        return unit(z) * 2

    names = [row[0].split(" = ")[0] for row in cg.explore(loss, w=1).answer({})["listing"]]
    assert names == ["w", "z", "v₁", "h", "loss"]


def test_labels_stay_text():
    for label in LABELS:
        page = cg.explore(lambda w, label=label: w * cg.Value(2, label=label), w=1, view="flow")
        frame = page.answer({"step": 0})
        assert "caption" in frame
        assert " ".join(label.split()) in frame["said"][0]


def test_the_users_state_is_left_alone():
    weight = cg.Value(2.0)
    cg.manual_seed(1)
    expected = cg.rand(2).tolist()
    cg.manual_seed(1)
    with cg.no_grad(), cProfile.Profile(), collecting() as pages:
        page = cg.explore(lambda x: weight * x + cg.randn(1).item(), x=1)
        page.answer({"do": "descend"})
    assert pages == [page]
    assert page.values == {"x": 0.8}
    assert (weight.data, weight.grad, cg.rand(2).tolist()) == (2, 0, expected)


SCRIPT = """
import chalkgrad as cg
def f(w, b):
    z = w * 3 + b
    return cg.sqrt(z) if w > 0 else z * z
page = cg.explore(f, w=0.5, b=-1, theme="dark")
"""
EVENTS = [{"values": {"w": -2e-7}}, {"step": 1}, {"do": "descend"}, {"values": {"w": 0.1}}]
WITH_NUMPY_ALONE = f"""
import json, sys
sys.modules.update(dict.fromkeys(["matplotlib", "PIL", "pygraphviz", "networkx", "rich"]))
{SCRIPT}
page.prepared = json.load(sys.stdin)
print(json.dumps([page.opening({{}}), *map(page.answer, {EVENTS})]))
"""


def test_a_prepared_page_needs_only_numpy():
    names = {}
    exec(SCRIPT, names)
    page = names["page"]
    command, prepared = [sys.executable, "-c", WITH_NUMPY_ALONE], encode(page.prepare())
    done = subprocess.run(command, input=prepared, capture_output=True, text=True, check=False)
    assert not done.stderr
    replies = json.loads(done.stdout)
    assert replies == json.loads(json.dumps([page.opening({}), *map(page.answer, EVENTS)]))
    assert all("caption" in frame for frame in replies[1:])
