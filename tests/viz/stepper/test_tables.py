"""Trace tables, worksheets and their answer keys."""

import re

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.autograd.op import OPS


def baydin():
    x1, x2 = Value(2.0, label="x1"), Value(5.0, label="x2")
    y = cg.log(x1) + x1 * x2 - cg.sin(x2)
    y.label = "y"
    return x1, x2, y


def cells(table):
    return [re.split(r"\s{2,}", line.strip()) for line in str(table).splitlines()[2:]]


def test_reverse_mode_has_each_adjoint_with_its_rule():
    x1, _, y = baydin()
    rows = cells(cg.trace_table(y))
    assert rows[1] == ["x₂", "5", "∂y/∂x₂", "∂y/∂v₄ · cos(x₂) + ∂y/∂v₂ · x₁", "1.716"]
    assert [row[-1] for row in rows] == ["5.5", "1.716", "1", "1", "1", "−1", "1"]
    assert rows[-1][:2] == ["y = v₃ − v₄", "11.65"] and not x1.has_grad


def test_forward_mode_has_each_tangent():
    x1, x2, y = baydin()
    rows = cells(cg.trace_table(y, x1, mode="forward"))
    assert [row[-1] for row in rows] == ["1", "0", "0.5", "5", "5.5", "0", "5.5"]
    assert rows[-1][2:4] == ["∂y/∂x₁", "∂v₃/∂x₁ − ∂v₄/∂x₁"]
    assert cells(cg.trace_table(y, x2, mode="forward", digits=7))[-1][-1] == "1.716338"


@pytest.mark.parametrize("name", OPS)
def test_the_tangent_through_every_op_is_the_gradient_along_the_direction(name):
    op, rng = OPS[name], np.random.default_rng(0)
    x, y = (cg.tensor(rng.uniform(0.2, 0.9, (2, 3)), requires_grad=True) for _ in range(2))
    result = op.example(x, y) if op.example else op(*[x, y][: len(op.rules)])
    root, direction = cg.sin(result * 1.5).sum() + x.sum(), rng.normal(size=(2, 3))
    table = cg.trace_table(root, x, mode="forward", direction=direction, digits=12)
    root.backward()
    tangent = float(cells(table)[-1][-1].replace("−", "-"))
    assert tangent == pytest.approx((x.grad * direction).sum())


def test_a_worksheet_gives_nothing_away_and_its_key_is_the_full_table():
    *_, y = baydin()
    worksheet = cg.trace_table(y, blanks=True)
    assert cells(worksheet)[0] == ["x₁", "2", "∂y/∂x₁", "_" * 24, "_" * 8]
    for text in (str(worksheet), worksheet.markdown, worksheet.latex):
        assert not re.search(r"5\.5|1\.716|11\.65|cos", text)
    assert worksheet.key == cg.trace_table(y)


def test_only_some_rows_can_be_blank():
    x1, _, y = baydin()
    assert ["_" in row[-1] for row in cells(cg.trace_table(y, blanks=x1))] == [True] + [False] * 6


def test_markdown_and_latex(tmp_path):
    x = Value(-3.0)
    y = abs(x)
    table = cg.trace_table(y, mode="values")
    assert table.markdown.splitlines() == [
        "| node | value |",
        "| :-- | --: |",
        "| $x$ | $-3$ |",
        r"| $y = \vert x\vert$ | $3$ |",
    ]
    assert r"$\displaystyle y = |x|$ & $\displaystyle 3$ \\" in table.latex
    assert table.save(tmp_path / "t.tex").read_text("utf-8") == table.latex + "\n"
    with pytest.raises(ValueError, match=r"\.txt, \.md, \.tex"):
        table.save(tmp_path / "t.docx")


@pytest.mark.parametrize("label", ["a|b", "<b>", "</script>", "cost in $", "50%", "a&b", "a\nb"])
def test_labels_stay_text(label):
    table = cg.trace_table(Value(1.0, label=label) * 2)
    assert {line.count("|") for line in table.markdown.splitlines()} == {6}
    assert "<" not in table.markdown and len(cells(table)) == 2
    rows = [line for line in table.latex.splitlines() if line.endswith(r"\\")]
    assert {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {4}
    assert not re.search(r"(?<!\\)%", table.latex)


def test_mistakes_are_named():
    x1, _, y = baydin()
    w = cg.ones(2, requires_grad=True)
    for make, message in [
        (lambda: cg.trace_table(y, mode="sideways"), "reverse, forward, values"),
        (lambda: cg.trace_table(y, mode="forward"), "wrt: x₁, x₂"),
        (lambda: cg.trace_table(w.sum(), mode="forward"), "direction="),
        (lambda: cg.trace_table(w.sum(), mode="forward", direction=[1]), r"\(1,\).*\(2,\)"),
        (lambda: cg.trace_table(y, blanks=[w]), "not computed from"),
        (lambda: cg.trace_table(sum([x1] * 1000)), "limit is 1,000"),
    ]:
        with pytest.raises(ValueError, match=message):
            make()


def test_in_text_a_matrix_has_a_line_for_each_row():
    W = cg.tensor([[1.0, -2.0], [30.0, 4.0]], requires_grad=True)
    worksheet = cg.trace_table((W * 2).sum(), mode="values", blanks=True)
    assert "⎡ 1  −2⎤" in str(worksheet) and "60" not in str(worksheet)
    assert "⎣60   8⎦" in str(worksheet.key)


def test_signs_in_labels_are_commands_in_latex():
    latex = cg.trace_table(Value(1.0, label="∂L/∂w for λ") * 2).latex
    assert latex.isascii() and r"\ensuremath{\partial}L" in latex
