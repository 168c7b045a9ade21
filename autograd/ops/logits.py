"""Find the logits z behind probabilities σ(z).

σ(40) rounds to 1, so its log loss would be log(0). Computing the loss from z avoids that. The graph
leads back to z, also through ops that only move entries. Under no_grad there is no graph, so
probabilities keep their logits and nothing else.
"""

from typing import Any

from chalkgrad.autograd.node import Call, Node, Operand, by_serial
from chalkgrad.autograd.op import Op
from chalkgrad.autograd.ops.activations import sigmoid
from chalkgrad.autograd.ops.shapes import as_seen, cast


def made_by(op: Op, x: Any) -> list[Node]:
    """If `op` computed all of x's entries: the nodes from there to x, oldest first."""
    last = getattr(x, "op", None)
    if last is None or not (last is op or last.only_moves):  # a quick way out for most losses
        return []
    trail, seen = [x], {id(x)}
    for node in trail:
        if getattr(node, "op", None) is op:
            continue
        if not (sources := _moved_inputs(node)):
            return []
        trail += [source for source in sources if id(source) not in seen]
        seen.update(map(id, sources))
    return sorted(trail, key=by_serial)


def _moved_inputs(x: Any) -> list[Operand]:
    """The inputs whose entries an op has only moved or copied. That leaves out an index."""
    op = getattr(x, "op", None)
    if op is None or not op.only_moves:
        return []
    return [
        source for position, source in enumerate(x.call.inputs) if position in op.differentiable
    ]


def _moved_like(node: Any, logits: list[Operand]) -> Operand:
    """Move the logits of the node's inputs just as its op moved their probabilities."""
    return node.op(*logits, *node.call.inputs[len(logits) :], **node.params)


def _input_of(probabilities: Node) -> Operand:
    call = probabilities.call
    return as_seen(call.inputs[0], call.operands[0])


def recorded_logits(p: Operand) -> Operand:
    """z from the graph if p is σ(z), and otherwise None."""
    logits: dict[int, Operand] = {}
    for node in made_by(sigmoid, p):
        if node.op is sigmoid:
            z = _input_of(node)
        else:
            z = _moved_like(node, [logits[id(source)] for source in _moved_inputs(node)])
        logits[id(node)] = z if node._needs_grad or not z._needs_grad else z.detach()
    return logits.get(id(p))


def kept_logits(p: Any) -> Operand:
    """The z that a σ(z) from under no_grad has kept, or None. p may have been written to since."""
    if not isinstance(p, Node):
        return None
    has_kept_call = p.op is None and p._call  # `forget_all_but_logits` leaves a call but no op.
    if not (p.op is sigmoid or has_kept_call):
        return None
    z = _input_of(p)
    return z if z.shape == p.shape else None


def forget_all_but_logits(result: Node) -> None:
    """Drop a result's history. Probabilities keep the one call of sigmoid that would give them."""
    z = None
    if result.op is sigmoid:
        z = result.call.inputs[0].detach()
    elif sources := _moved_inputs(result):
        logits = list(map(kept_logits, sources))
        if not any(z is None for z in logits):  # A cast of z could give other probabilities.
            z = logits[0].detach() if result.op is cast else _moved_like(result, logits)
    result._forget()
    if z is not None:
        result._call = Call([z], [z._numbers], {}, result._numbers, ())
