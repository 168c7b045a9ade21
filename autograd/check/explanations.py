"""Put what a check found into words."""

import numpy as np

from chalkgrad.autograd.check.differences import Verdict
from chalkgrad.autograd.check.rules import Finding
from chalkgrad.autograd.node import Array

NOTES = {
    Verdict.BY_RULES: "checked op by op",
    Verdict.BLURRED: "lost in rounding",
    Verdict.KINK: "kink",
    Verdict.JUMP: "jump",
    Verdict.EDGE: "edge of the domain",
    Verdict.UNMEASURED: "not measured closely",
}

_OBSTACLES = {
    Verdict.BLURRED: (
        "rounding hides the slope of {what}: no step is both small enough to follow the curve and"
        " large enough to change the result reliably. Check at inputs nearer to 1 in size."
    ),
    Verdict.KINK: (
        "{what} has a kink here: its slopes to the left and to the right differ, so there is no"
        " derivative to compare with. Check at a point a little to one side."
    ),
    Verdict.JUMP: (
        "{what} jumps here, or varies faster than float64 can follow, so it has no slope to"
        " measure. Check at another point."
    ),
    Verdict.EDGE: (
        "this point is on the edge of the domain of {what}: the smallest step to one side gives"
        " inf, nan, an error or another shape. Check at a point further inside."
    ),
}

NOT_REPEATABLE = (
    "f gave two different results for the same inputs, so a change in f says nothing about its"
    " slope. Draw random numbers outside f or with cg.rand and cg.randn, which are held fixed"
    " here, and don't let f change its inputs or other state."
)
COMPUTED_BEFORE = (
    "f uses a result that was computed from the inputs before the check began, and so stays as it"
    " is when they move. Compute it inside f: gradcheck(lambda: loss(model(X), y), model)"
)
EMPTY = "there are no derivatives to compare, because the inputs or the outputs are empty."
OUTSIDE_THE_GRAPH = (
    "f depends on {name} in a way that was not recorded, so backpropagation misses that part. Look"
    " for .data, .item(), .detach(), no_grad(), a new Value or tensor made from an old one, or an"
    " `if` that treats this very point specially."
)
RULES_HOLD = (
    "the gradient and the finite differences disagree, yet each op's rule is right by itself."
    " Either f loses its digits to rounding or overflow, as (x + 1e20) − 1e20 does, or a `where`"
    " treats this very point specially. Check at another point."
)
RULE_OUTSIDE_THE_GRAPH = (
    "the rule of {name} gives the right numbers, but not their derivatives. Write it with operators"
    " and chalkgrad's functions, without .data, .item(), .detach() or math's functions."
)


def agreement(count: int, by_rules: int, order: int) -> str:
    kind = {1: "", 2: "second "}.get(order, f"order-{order} ")
    subject = (
        f"the {kind}derivative agrees" if count == 1 else f"all {count:,} {kind}derivatives agree"
    )
    text = f"{subject} with finite differences."
    if by_rules:
        text += f" Rounding hides {by_rules:,} in f as a whole, so each op was measured by itself."
    return text


def obstacle(verdict: Verdict, finding: Finding | None = None) -> str:
    return _OBSTACLES[verdict].format(what=_call(finding) if finding else "f")


def wrong_rule(finding: Finding, shows: bool) -> str:
    use, position = finding.use, finding.position
    which = f" for its {_ordinal(position)} input" if len(use.node.inputs) > 1 else ""
    if position not in use.op.differentiable:
        return f"{use.op.name} has no rule{which}, but its result depends on that input."
    analytic, numeric = finding.analytic[0] + 0, finding.numeric[0] + 0
    where = f"At {_call(finding)}"
    if not finding.operands:
        where = f"For a test gradient g, at index {list(finding.index)}"
    sentences = [
        f"the rule of {use.op.name}{which} is wrong.",
        f"{where} it gives {analytic:.8g}, but the measured slope is {numeric:.8g}.",
        pattern(finding.analytic, finding.numeric),
        "" if shows else "In f's own gradient the mistake cancels, or is too small to see.",
    ]
    return " ".join(filter(None, sentences))


def wrong_gradient(names: list[str], hint: str) -> str:
    listed = ", ".join(names[:4]) + (", …" if len(names) > 4 else "")
    return f"your gradient for {listed} is wrong. {hint}".rstrip()


def pattern(analytic: Array, numeric: Array) -> str:
    """A hint, if the wrong numbers differ from the right ones in a simple way."""
    if not analytic.any():
        return "A term seems to be missing."
    ratio, offset = analytic / numeric, analytic - numeric
    if np.allclose(ratio, -1, rtol=1e-6):
        return "The sign is flipped."
    factor = ratio[0]
    if not np.isfinite(factor) or not np.allclose(ratio, factor, rtol=1e-6, atol=0):
        is_offset = np.isfinite(offset[0]) and np.allclose(offset, offset[0], rtol=1e-6, atol=0)
        return f"It is off by {offset[0]:+.6g} everywhere." if is_offset and len(ratio) > 1 else ""
    if abs(factor - 1) < 0.1:
        return f"That is {100 * abs(factor - 1):.2g}% too {'large' if factor > 1 else 'small'}."
    # A single wrong number is always some multiple of the right one, so it must be a simple one.
    is_simple = any(abs(float(f"{x:.2g}") / x - 1) < 1e-6 for x in (factor, 1 / factor))
    return f"That is {factor:.6g} times the true value." if is_simple or len(ratio) > 1 else ""


def _call(finding: Finding) -> str:
    shown = [f"{x:.6g}" for x in finding.operands[:4]] + ["…"] * (len(finding.operands) > 4)
    return finding.use.op.name + (f"({', '.join(shown)})" if shown else "")


def _ordinal(position: int) -> str:
    return ("first", "second", "third")[position] if position < 3 else f"number {position + 1}"
