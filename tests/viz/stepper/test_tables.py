"""Trace tables, worksheets and their answer keys."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from awkward_labels import LABELS

import chalkgrad as cg
from chalkgrad import Value
from chalkgrad.autograd.op import OPS
from chalkgrad.viz.scene.typeset import outline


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


def test_a_table_keeps_to_its_own_pass():
    w, k = cg.tensor([1.0, 2.0], requires_grad=True), Value(3.0)
    L = w[0] * w[1] * k
    before = str(cg.trace_table(L)), [str(step) for step in cg.Stepper(L)], str(cg.formula(L, w))
    L.backward()
    (L * 5).backward()
    w.data -= 0.1 * w.grad
    k.data = 7.0
    after = str(cg.trace_table(L)), [str(step) for step in cg.Stepper(L)], str(cg.formula(L, w))
    assert after == before and cells(before[0])[0][:2] == ["w", "[1, 2]"]


SIGNS = [
    "Δw",
    "∆w",
    "ϕ",
    "ϵ",
    "x′",
    "f″",
    "∂L/∂w for λ",
    "loss₁",
    "a×b ≤ c²",
    "$ϕ_1 + x′$",
    "Ωmega",
]
SIGNS += ["x̂ new", "ℒ total", "Α", "µ", "√n", r"$\text{Δ}w$"]
needs_pdflatex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def log_of_pdflatex(body, folder):
    start = r"\documentclass[12pt]{article}\usepackage{amsmath}\begin{document}"
    (folder / "sheet.tex").write_text(f"{start}\n{body}\n\\end{{document}}", "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "sheet.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    return done.stdout


@pytest.mark.parametrize("label", SIGNS)
def test_signs_in_labels_are_commands_in_latex(label):
    y = Value(1.0, label=label) ** 2
    step = cg.Stepper(y)[-1]
    assert all(
        latex.isascii() for latex in (cg.trace_table(y).latex, cg.formula(y).latex, step.latex)
    )
    assert outline(f"${step.latex}$").width > 0


@needs_pdflatex
def test_pdflatex_takes_labels_and_every_op(tmp_path):
    results = [Value(1.0, label=label) ** 2 for label in [*SIGNS, *LABELS] if label != "权重"]
    for op in OPS.values():
        x, y = (cg.tensor([[0.2, 0.4, 0.6], [0.3, 0.5, 0.1]], requires_grad=True) for _ in "xy")
        result = op.example(x, y) if op.example else op(*[x, y][: len(op.rules)])
        results.append((result * 1.5).sum())
    parts = [f"{cg.trace_table(y).latex} ${cg.formula(y).latex}$" for y in results]
    log_of_pdflatex("\n\n".join(parts), tmp_path)


def by_hand():
    x1, x2, w11, w21, b1, w12, w22, b2, v1, v2, c = (Value(i / 7) for i in range(-5, 6))
    h1, h2 = cg.sigmoid(w11 * x1 + w21 * x2 + b1), cg.sigmoid(w12 * x1 + w22 * x2 + b2)
    return cg.trace_table(0.5 * (v1 * h1 + v2 * h2 + c - 1) ** 2, blanks=True)


def from_a_module():
    cg.manual_seed(0)
    model = cg.nn.MLP(2, [2, 1])
    return cg.trace_table((model([Value(0.3), Value(-0.7)]) - 1) ** 2, blanks=True)


@needs_pdflatex
@pytest.mark.parametrize("make", [by_hand, from_a_module])
def test_the_worksheet_and_key_of_a_small_network_stay_on_their_pages(make, tmp_path):
    worksheet = make()
    assert worksheet.key.latex.count(r" \\" + "\n") >= len(worksheet.rows) > 14
    assert "Overfull" not in log_of_pdflatex(
        f"{worksheet.latex}\n\n{worksheet.key.latex}", tmp_path
    )
