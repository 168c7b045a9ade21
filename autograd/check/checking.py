"""gradcheck: compare, and if anything is amiss, find out why."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from chalkgrad.autograd.check import explanations, rounded
from chalkgrad.autograd.check.by_hand import MalformedError, as_jacobian, formula_of
from chalkgrad.autograd.check.comparison import along
from chalkgrad.autograd.check.differences import EPSILON, Verdict
from chalkgrad.autograd.check.ladder import Line, measure
from chalkgrad.autograd.check.outcome import Outcome
from chalkgrad.autograd.check.replay import Replay
from chalkgrad.autograd.check.report import GradcheckError, GradcheckReport
from chalkgrad.autograd.check.rules import Use, findings, precision, uses_in
from chalkgrad.autograd.check.subject import Subject, exploring, uneven
from chalkgrad.autograd.check.variables import Inputs, Variable
from chalkgrad.autograd.diagnosis import first_non_finite
from chalkgrad.autograd.node import Array, Node
from chalkgrad.autograd.transforms.pullback import Pullback
from chalkgrad.autograd.transforms.trees import entries_of


class _Backpropagation:
    """The default of `gradient=`. None would not do: a student who hands in None must not pass."""

    def __repr__(self) -> str:
        return "<backpropagation>"


_BACKPROPAGATION = _Backpropagation()


def gradcheck(
    f: Callable[..., Any],
    inputs: Any,
    raise_exception: bool = True,
    *,
    order: int = 1,
    gradient: Any = _BACKPROPAGATION,
    decimals: int | None = None,
) -> GradcheckReport:
    """Check every derivative of f at `inputs` against finite differences, in float64.

    inputs    one argument, a list or tuple of them, or a dict of keyword arguments. Numbers, float
              arrays, nodes that need a gradient and the parameters of modules are checked. An f
              that takes no arguments reads the nodes or the module itself.
    order     2 also checks second derivatives
    gradient  your own formula, to check in place of backpropagation: a function of f's arguments
              that gives one gradient for each input. Then f may be plain Python or NumPy.
              Or the numbers themselves. Anything of the wrong shape or kind fails the check.
    decimals  for a `gradient` that was rounded by hand: it passes within one unit in that place

    The report's `.status` is "passed", "failed", or "inconclusive" where there is no slope to
    measure, as at a kink. Only a passed report is truthy. A failure raises GradcheckError, unless
    `raise_exception` is False. Your data and gradients are left as they were.

    >>> cg.gradcheck(lambda x, y: x * cg.sin(y), (2.0, 0.5)).status
    'passed'
    >>> cube = cg.elementwise("cube", lambda x: x**3, lambda x, out: 2 * x**2)
    >>> cg.gradcheck(lambda x: cg.tanh(cube(x)), 0.5, raise_exception=False).op
    'cube'
    >>> cg.gradcheck(cg.sigmoid, 1.0, gradient=0.197, decimals=3).status
    'passed'
    """
    __tracebackhide__ = True  # pytest then shows the user's line, and not this function
    if type(order) is not int or order < 1:
        raise ValueError(f"order is 1 for first derivatives or 2 for second, not {order!r}")
    if decimals is not None:
        rounded.check_decimals(decimals)
        if gradient is _BACKPROPAGATION:
            raise ValueError("decimals= is for an answer that was rounded by hand; give gradient=")
    if gradient is not _BACKPROPAGATION and order > 1:
        raise ValueError("to check a second derivative by hand, pass the first one as f")
    given = Inputs(f, inputs)
    with exploring(), given.borrowed():
        if gradient is _BACKPROPAGATION:
            report = _check_up_to(order, given.bind(f), given.variables)
        else:
            subject = Subject(given.bind(f, True), given.variables)
            report = _check_formula(subject, formula_of(gradient, given), decimals)
    if report.status == "failed" and raise_exception:
        raise GradcheckError(report)
    return report


def why_uncheckable(subject: Subject) -> str | None:
    """Why this function can't be checked at this point at all, if so."""
    if not subject.centre.size or not subject.point.size:
        return explanations.EMPTY
    if not subject.is_repeatable():
        return explanations.NOT_REPEATABLE
    if np.isfinite(subject.centre).all():
        return None
    spoilt = [
        x for x in subject.outputs if isinstance(x, Node) and not np.isfinite(x._numbers).all()
    ]
    cause = f": {first_non_finite(spoilt[0])}" if spoilt else ""
    return f"f is inf or nan here{cause}. Check at a point inside its domain."


def _check_formula(
    subject: Subject, formula: Callable[[], Any], decimals: int | None
) -> GradcheckReport:
    """Check a gradient that the user derived, and hint at the slip if it is wrong."""
    if reason := why_uncheckable(subject):
        return GradcheckReport("inconclusive", reason)

    def moved_row(entry: int, to: float) -> Array:
        return subject.moved(entry, to, lambda: as_jacobian(formula(), subject)[entry])

    try:
        claimed = as_jacobian(formula(), subject)
    except MalformedError as error:
        return GradcheckReport("failed", f"{error}".rstrip(".: ") + ".")
    if decimals is None:
        outcome = Outcome(subject, claimed, EPSILON, formula=moved_row)
    else:
        outcome = rounded.marked(subject, claimed, decimals)
    if outcome.worst == Verdict.AGREES:
        report = outcome.passed()
        if decimals is None:
            return report
        return replace(report, reason=f"{report.reason[:-1]}, to {rounded.places(decimals)}.")
    if outcome.worst != Verdict.DIFFERS:
        return outcome.report("inconclusive", explanations.obstacle(outcome.worst))
    wrong = outcome.slopes.verdict == Verdict.DIFFERS
    names = dict.fromkeys(subject.input_at(i)[0] for i in outcome.inputs_with(Verdict.DIFFERS))
    numbers = outcome.analytic[wrong], outcome.slopes.numeric[wrong]
    hint = explanations.pattern(*numbers) if decimals is None else rounded.hint(*numbers, decimals)
    if _is_transposed(outcome):
        hint = "It is transposed."
    return outcome.report("failed", explanations.wrong_gradient(list(names), hint))


def _is_transposed(outcome: Outcome) -> bool:
    """Whether each wrong gradient is a square matrix that would be right the other way round."""
    decimals, start = outcome.decimals, 0
    for x in outcome.subject.variables:
        rows, shape = slice(start, start + x.point.size), x.point.shape
        start = rows.stop
        if Verdict.DIFFERS not in outcome.slopes.verdict[rows]:
            continue
        if outcome.subject.centre.size > 1 or len(shape) != 2 or shape[0] != shape[1]:
            return False
        turned = outcome.analytic[rows].reshape(shape).T
        right = outcome.slopes.numeric[rows].reshape(shape)
        if decimals is None and not np.allclose(turned, right, atol=1e-9 * np.abs(right).max()):
            return False
        if decimals is not None and not rounded.within_a_unit(turned, right, decimals).all():
            return False
    return True


def _check_up_to(order: int, f: Callable[[], Any], variables: list[Variable]) -> GradcheckReport:
    """Each higher order is the same check, of the function that computes the gradient."""
    subject = Subject(f, variables)
    report = _check_graph(subject, 1)
    for level in range(2, order + 1):
        if not report:
            break
        lower, names = subject, [f"∂f/∂{x.name}" for x in variables]
        subject = Subject(partial(_gradient, lower.run, variables), variables, names)
        report = _check_graph(subject, level)
        if report.status == "failed" and report.op is None:
            for use in uses_in(lower):
                if not _rule_is_recorded(use):
                    reason = explanations.RULE_OUTSIDE_THE_GRAPH.format(name=use.op.name)
                    return replace(report, reason=reason, op=use.op.name)
    return report


def _gradient(f: Callable[[], Any], variables: Sequence[Variable]) -> list[Any]:
    """The recorded gradient of f. Several outputs are first weighed and added up."""
    outputs = [x for x in entries_of(f()) if isinstance(x, Node) and x.requires_grad]
    totals: list[Any] = [np.zeros(x.point.shape)[()] for x in variables]
    for i, output in enumerate(outputs):
        weights = uneven(output._numbers) if output.shape else output._numbers * 0 + 1
        parts = Pullback(output, [x.node for x in variables])(weights * (1 + i / 7), on_nodes=True)
        totals = [a + b for a, b in zip(totals, parts, strict=True)] if i else parts
    return totals


def _rule_is_recorded(use: Use) -> bool:
    """Whether the op's rule records a graph, as it must for a second derivative."""
    leaves = use.leaves()
    variables = [Variable("", leaves[i], np.array(leaves[i].value), False) for i in use.positions]
    forward = partial(use.run, leaves)
    subject = Subject(partial(_gradient, forward, variables), variables)
    return _check_graph(subject, 2).status != "failed"


def _check_graph(subject: Subject, order: int) -> GradcheckReport:
    """Check backpropagation. A mismatch could be mere rounding, so it fails only with a cause."""
    if reason := why_uncheckable(subject):
        return GradcheckReport("inconclusive", reason, order=order)
    uses = uses_in(subject)
    if any(use.node.serial < subject.first_serial for use in uses):
        raise ValueError(explanations.COMPUTED_BEFORE)
    epsilon = max((precision(use.node) for use in uses), default=EPSILON)
    outcome = Outcome(subject, subject.jacobian(), epsilon, order)
    worst = outcome.worst

    # A user's own op is always checked by itself too, in case the rest of f drowns it out.
    doubts = []
    for finding in findings([use for use in uses if use.is_custom] if outcome.is_exact else uses):
        if finding.verdict == Verdict.DIFFERS:
            reason = explanations.wrong_rule(finding, shows=worst == Verdict.DIFFERS)
            return outcome.report("failed", reason, finding.use.op.name)
        doubts.append(finding)
    if worst == Verdict.AGREES:
        return outcome.passed()

    if (entry := _unrecorded_input(outcome)) is not None:
        name = subject.input_at(entry)[0]
        return outcome.report("failed", explanations.OUTSIDE_THE_GRAPH.format(name=name))
    doubt = max(doubts, key=lambda finding: finding.verdict, default=None)
    if doubt and (doubt.verdict > Verdict.BLURRED or worst == Verdict.BLURRED):
        return outcome.report("inconclusive", explanations.obstacle(doubt.verdict, doubt))
    if worst == Verdict.DIFFERS or not np.isfinite(outcome.analytic).all():
        return outcome.report("inconclusive", explanations.RULES_HOLD)
    if worst == Verdict.BLURRED and _is_all_recorded(outcome):
        outcome.slopes.verdict[outcome.slopes.verdict > 0] = Verdict.BY_RULES
        return outcome.passed()
    return outcome.report("inconclusive", explanations.obstacle(worst))


def _unrecorded_input(outcome: Outcome) -> int | None:
    """An input entry whose gradient is wrong for f, but right for the graph that f recorded."""
    subject = outcome.subject
    replayed = Replay(subject).moved
    for i in outcome.inputs_with(Verdict.DIFFERS):
        wrong = np.flatnonzero(outcome.slopes.verdict[i] == Verdict.DIFFERS)
        x, centre, analytic = subject.point[[i]], subject.centre[wrong], outcome.analytic[i, wrong]
        graph = Line(
            along(replayed, i, wrong), x, outcome.scale[i], centre, analytic, outcome.epsilon
        )
        if Verdict.AGREES in measure(graph).verdict:
            return i
    return None


def _is_all_recorded(outcome: Outcome) -> bool:
    """Whether the graph gives just what f does, when the entries in doubt are moved."""
    subject = outcome.subject
    replay = Replay(subject)
    for i in outcome.inputs_with(Verdict.BLURRED):
        to = subject.point[i] + 1e-3 * outcome.scale[i]
        if not np.array_equal(subject.moved(i, to), replay.moved(i, to), equal_nan=True):
            return False
    return True
