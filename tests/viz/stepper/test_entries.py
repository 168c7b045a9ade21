"""Stepping by entry: every sum, slice and lit cell is checked against the op itself."""

import re
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from awkward_labels import LABELS
from overlaps import faults

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.nn import functional as F
from chalkgrad.viz.scene.shapes import Image, Line

KINDS = ["conv", "transposed", "max", "average", "matmul", "linear"]


def by_entry(root, **options):
    return cg.Stepper(root, by="entry", **options)


def variable(numbers):
    return cg.tensor(np.array(numbers, dtype=float), requires_grad=True)


def board():
    return variable(np.arange(9).reshape(3, 3)), variable([[0, 1], [2, 3]])


def random_op(kind, seed, values=(-3, -2, -1, 1, 2, 3)):
    """A function with random settings, and whole numbers other than 0 to call it on."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    axes = pick(1, 2, 2)
    size, stride, dilation = (tuple(rng.integers(1, top, axes).tolist()) for top in (4, 3, 3))
    padding = tuple(int(rng.integers(n // 2 + 1)) for n in size)
    lengths = [(n - 1) * gap + pick(1, 2, 3) for n, gap in zip(size, dilation, strict=True)]
    lead, groups, inputs, outputs = pick(None, (), (1,), (2,)), pick(1, 2), pick(1, 2), pick(1, 2)
    x = lengths if lead is None else [*lead, groups * inputs, *lengths]
    settings = {"stride": stride, "padding": padding}
    if kind in ("conv", "transposed"):
        settings |= {"dilation": dilation, "groups": 1 if lead is None else groups}
        channels = (groups * outputs, inputs) if kind == "conv" else (groups * inputs, outputs)
        shapes = [x, size, (1,)] if lead is None else [x, (*channels, *size), (groups * outputs,)]
        shapes = shapes[: pick(2, 3)]
        f = getattr(F, f"conv{'_transpose' * (kind == 'transposed')}{axes}d")
    elif kind in ("max", "average"):
        settings |= {"kernel_size": size, "ceil_mode": pick(False, True)}
        own = {"dilation": dilation} if kind == "max" else {"count_include_pad": pick(False, True)}
        settings |= own
        shapes, f = [x], getattr(F, f"{'max' if kind == 'max' else 'avg'}_pool{axes}d")
    elif kind == "matmul":
        shapes = [pick((3,), (2, 3), (2, 1, 3), (2, 2, 3)), pick((3,), (3, 2), (1, 3, 2), (3, 1))]
        f, settings = cg.matmul, {}
    else:
        shapes = [pick((3,), (4, 3), (2, 2, 3)), (2, 3), pick((2,), (1,), ())][: pick(2, 3)]
        f, settings = F.linear, {}
    return lambda *args: f(*args, **settings), [rng.choice(values, s) * 1.0 for s in shapes]


def stepped(f, arrays, with_loss=False, **options):
    X, K, b = (*map(variable, arrays), None, None)[:3]
    inputs = [X, K, b][: len(arrays)]
    Y = f(*inputs)
    symbols = dict(zip(inputs, "XKb", strict=False)) | {Y: "Y"}
    L = (Y * np.arange(1.0, Y.numel() + 1).reshape(Y.shape)).sum()
    return by_entry(L if with_loss else Y, symbols=symbols, **options), inputs, Y, L


def as_python(text):
    return re.sub(r"∂L/∂(\w)", r"d\1", text).replace("−", "-").replace("·", "*")


def some(steps, count=12):
    return steps[:: max(len(steps) // count, 1)]


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, range(15))))
def test_each_sum_comes_to_its_entry_and_reads_just_the_cells_that_matter(kind, seed):
    f, arrays = random_op(kind, seed)
    s, _, Y, _ = stepped(f, arrays, digits=12)
    assert len(s) == Y.numel() or Y.numel() == 1
    for step in some(s[: Y.numel()]):
        name, *sides = as_python(step.lines()[0]).split(" = ")
        entry = Y.data[step.entry]
        assert eval(name, {"Y": Y.data}) == entry
        for side in sides:
            assert eval(side, {"max": lambda *x: max(x)}) == pytest.approx(entry)
        moment = s._walk.moment(step.index)
        for position, array in enumerate(arrays):
            lit = np.zeros(array.shape, bool)
            lit[np.ix_(*map(np.atleast_1d, inside(moment, position)))] = True
            assert np.array_equal(lit, matters(f, arrays, position, step.entry))


def inside(moment, position):
    part = moment.op.parts_inside(moment.entry)[position]
    return [np.array(at, dtype=int) for at in part]


def matters(f, arrays, position, entry):
    """The cells that reach the entry. With all of them equal, none can hide behind another."""
    ones = [variable(np.ones_like(array)) for array in arrays]
    if f(*ones).op.name != "max_pool":
        return cg.autograd.grad(f(*ones)[entry], ones[position])[0].data != 0
    x = np.zeros(arrays[0].shape)
    found = np.zeros(x.shape, bool)
    for place in np.ndindex(x.shape):
        x[place] = 1
        found[place], x[place] = f(cg.tensor(x)).data[entry] == 1, 0
    return found


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, range(20, 28))))
def test_the_written_updates_run_in_numpy_and_end_on_the_gradients_of_backward(kind, seed):
    f, arrays = random_op(kind, seed)
    s, inputs, Y, L = stepped(f, arrays, with_loss=True)
    L.backward()
    scope = dict(zip("XKb", arrays, strict=False)) | {"dY": np.asarray(Y.grad.data)}
    scope |= {f"d{name}": np.zeros_like(x) for name, x in zip("XKb", arrays, strict=False)}
    names = dict(zip(inputs, "XKb", strict=False))
    steps = [step for step in s if step.phase == "backward" and step.entry is not None]
    assert len(steps) == Y.numel() * len(inputs)
    for step in steps[:60]:
        total = scope[f"d{names[step.node]}"]
        before = total.copy()
        target, amount = as_python(step.explanation.equation.text).split(" = ")[0].split(" += ")
        added = np.squeeze(eval(amount, scope))
        shape = np.shape(eval(target, scope))
        exec(f"{target} += added", scope | {"added": added.reshape(shape) if added.ndim else added})
        assert np.allclose(step.contribution, total - before)
        assert np.allclose(step.total, total)
    for x in inputs:
        assert np.allclose(sum(step.contribution for step in steps if step.node is x), x.grad.data)
        s.goto(-1)
        assert np.array_equal(s.gradient(x), x.grad.data)


def cells(drawing, kind):
    """For each grid, the rows and columns of the shapes of one kind."""
    found = {}
    for shape in drawing.scene.shapes:
        if match := re.fullmatch(rf"([\w-]+)/{kind}/(-?\d+),(-?\d+)", shape.id):
            found.setdefault(match[1], {})[int(match[2]), int(match[3])] = shape
    return found


@pytest.mark.parametrize(("kind", "seed"), list(product(KINDS, range(40, 43))))
def test_pictures_are_legible_and_still(kind, seed):
    theme = ["light", "dark", "print"][seed % 3]
    s, *_ = stepped(*random_op(kind, seed), with_loss=bool(seed % 2), theme=theme, header=False)
    places = set()
    for index in {0, len(s) // 2, len(s) - 1}:
        drawing = s.draw(index)
        assert drawing.min_font_px >= 24
        assert not faults(drawing.scene)
        groups = drawing.scene.groups
        places.add(tuple(groups[name].bounds for name in groups if name.endswith("/rules")))
    assert len(places) == 1


def test_the_window_is_lit_over_its_padding_and_later_cells_are_empty():
    X, K = board()
    drawing = by_entry(F.conv2d(X, K, padding=1, dilation=2)).draw(1)
    lit, numbers = cells(drawing, "lit"), cells(drawing, "numbers")
    assert set(lit["input-0-value-0-0"]) == {(-1, 0), (-1, 2), (1, 0), (1, 2)}
    assert set(lit["result-value-0-0"]) == {(0, 1)}
    assert {at: x.text for at, x in numbers["result-value-0-0"].items()} == {
        (0, 0): "12",
        (0, 1): "21",
    }
    assert any(isinstance(x, Line) and x.dashed for x in drawing.scene.shapes)
    assert "2 of 9 entries are computed" in drawing.scene.description


def test_the_convolution_demo_of_cs231n_shows_every_number():
    rng = np.random.default_rng(0)
    X, W = variable(rng.integers(0, 3, (3, 5, 5))), variable(rng.integers(-1, 2, (2, 3, 3, 3)))
    drawing = by_entry(F.conv2d(X, W, variable([1, 0]), stride=2, padding=1)).draw(-1)
    assert sum(map(len, cells(drawing, "numbers").values())) == 3 * 49 + 6 * 9 + 2 + 2 * 9
    assert drawing.min_font_px >= 24 and not faults(drawing.scene)


def test_reshapes_around_the_op_take_no_steps_and_keep_the_users_names():
    X, K = board()
    Y = F.conv2d(X[None, None], K.reshape(1, 1, 2, 2)).squeeze()
    s = by_entry(Y)
    assert len(s) == len(by_entry(Y.flatten())) == 4
    assert s[1].lines()[:2] == ["Y[0, 1] = 1·0 + 2·1 + 4·2 + 5·3 = 25", "as Y = X ∗ K"]
    assert s[1].node is Y and r"] = 1 \cdot 0 + 2 \cdot 1" in s[1].latex
    L = Y.sum()
    s = by_entry(L)
    assert s.goto(-3).node is K and s.gradient(X).shape == (3, 3)
    assert s.gradient(K).tolist() == [[4, 7], [13, 16]]
    assert s.goto(-1).total.tolist() == [[8, 12], [20, 24]]


def test_a_result_keeps_its_name_across_a_reshape_into_the_next_op():
    X, K = board()
    s = cg.Stepper(F.max_pool2d(F.conv2d(X, K)[None], 2).sum(), by="entry")
    assert [s[i].lines()[1] for i in (0, 4)] == ["as Y = X ∗ K", "as Z = maxpool(Y, 2×2, stride=2)"]
    assert s.goto(-1).total.tolist() == [[4, 5], [7, 8]]


def test_a_transpose_is_not_looked_through():
    A, _ = board()
    assert cg.Stepper(A @ A.T, by="entry")[1].lines()[:2] == [
        "Y[0, 1] = 0·3 + 1·4 + 2·5 = 14",
        "as Y = AAᵀ",
    ]


def test_the_first_of_equal_entries_wins_and_gets_the_gradient():
    X = variable([[1, 5], [5, 2]])
    s = by_entry(F.max_pool2d(X, 2).sum())
    assert "the first wins" in str(s[0]) and re.search(r"1 +\*5\]", str(s[0]))
    assert s[-1].contribution.tolist() == [[0, 1], [0, 0]]


def test_an_input_that_is_also_used_elsewhere_says_so_and_adds_up():
    X, K = board()
    for L in (F.conv2d(X, K).sum() + (K**2).sum(), (K**2).sum() + (K @ K).sum()):
        s, K.grad = by_entry(L, wrt=K), None
        L.backward()
        total = 0
        for step in (step for step in s if step.phase == "backward" and step.node is K):
            total = total + step.contribution
            assert np.allclose(step.total, total)
            assert step.entry is None or "also used elsewhere" in str(step)
        assert np.array_equal(total, K.grad.data)


def test_an_infinite_input_spoils_no_running_total_before_its_turn():
    X, K = variable([1, 2, np.inf]), variable([1, 1])
    assert by_entry(F.conv1d(X, K).sum(), wrt=K)[-2].total.tolist() == [1, 2]


def test_each_op_is_taken_apart_in_turn_unless_wrt_picks_one():
    model = nn.Sequential(
        nn.Conv2d(1, 1, 2), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(4, 2)
    )
    L = model(cg.rand(1, 1, 5, 5)).sum()

    def entries(s):
        return [step.node.op.name for step in s if step.phase == "forward" and step.entry]

    s = by_entry(L, header=False)
    assert entries(s) == ["conv"] * 16 + ["max_pool"] * 4 + ["linear"] * 2
    assert entries(by_entry(L, wrt=model[-1].weight)) == ["linear"] * 2
    for step in (step for step in s if step.entry is None):
        drawing = s.draw(step.index)
        assert drawing.min_font_px >= 24 and not faults(drawing.scene)


def test_the_update_shows_the_new_kernel_and_leaves_the_users_alone():
    X, K = board()
    s = by_entry(F.conv2d(X, K).sum(), wrt=K, lr=0.5)
    assert [step.phase for step in s[-3:]] == ["backward", "update", "update"]
    numbers = cells(s.draw(-2), "numbers")
    assert numbers["input-1-value-0-0"][1, 1].text == "−9" and "result-value-0-0" not in numbers
    assert cells(s.draw(-1), "numbers")["result-value-0-0"][0, 0].text == "−65"
    assert K.tolist() == [[0, 1], [2, 3]] and K.grad is None


def test_a_large_image_is_shown_in_colour_with_its_window_enlarged():
    X, K = variable(np.arange(784).reshape(28, 28) % 10), variable(np.eye(3))
    s = by_entry(F.conv2d(X, K), header=False)
    assert len(s) == 676 and len(s[300].lines()) < 12
    drawing = s.draw(27)
    window = cells(drawing, "numbers")["input-0-window-0-0"]
    assert [x.text for x in window.values()] == [f"{x:g}" for x in X.data[1:4, 1:4].flat]
    assert any(isinstance(x, Image) for x in drawing.scene.shapes)
    assert drawing.min_font_px >= 24 and not faults(drawing.scene)


@pytest.mark.filterwarnings("ignore:.*font")
@pytest.mark.parametrize("label", LABELS)
def test_labels_stay_text(label):
    X, K = board()
    K.label = label
    s = by_entry(F.conv2d(X, K).sum(), wrt=K)
    assert " ".join(label.splitlines()) in str(s[-1])
    ElementTree.fromstring(s.draw(-1).svg)


def test_what_cannot_be_done_is_refused():
    X, K = board()
    with pytest.raises(ValueError, match="a convolution, a pooling or a matrix product"):
        by_entry((X * 2).sum())
    with pytest.raises(ValueError, match="takes no view="):
        by_entry(X @ X, view="flow")
    with pytest.raises(ValueError, match="wrt only picks the op"):
        by_entry(X @ (X * K.sum()), wrt=K)
    with pytest.raises(ValueError, match="reads 9 channels"):
        by_entry(F.conv2d(cg.ones(9, 2, 2), variable(np.ones((1, 9, 1, 1))))).draw(0)
    wide = by_entry(variable(np.ones(2000)) @ cg.ones(2000, 2))
    assert "⋯" in wide[0].lines()[0]
    with pytest.raises(ValueError, match="2,000 rows or columns"):
        wide.draw(0)


def test_formulas_write_a_plain_convolution_with_a_star():
    X, K = board()
    b = variable([1])
    assert str(cg.formula(F.conv2d(X, K, b))) == "X ∗ K + b"
    assert str(cg.formula(F.conv2d(X, K, stride=2))) == "conv(X, K, stride=2)"
    assert str(cg.formula(F.max_pool2d(X, 2))) == "maxpool(X, 2×2, stride=2)"
    assert "(X ∗ K)" in str(cg.formula(F.conv2d(X, K) * K))


def test_a_caption_with_matrices_stands_clear_of_the_grids():
    A, B = cg.ones(2, 3, requires_grad=True), cg.ones(3, 2, requires_grad=True)
    scene = cg.Stepper(((A @ B) ** 2).mean(), by="entry", lr=0.1).draw(-2).scene
    caption = scene.groups["equation"]
    lowest = max(x.bounds.bottom for x in scene.shapes if x.id != "equation")
    assert caption.bounds.top - lowest > 30
