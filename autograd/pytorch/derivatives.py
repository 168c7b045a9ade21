"""The functions of `torch.autograd`, which start from results. `cg.grad` starts from a function."""

from collections.abc import Callable, Sequence
from typing import Any

from chalkgrad.autograd.gradients import Gradients
from chalkgrad.autograd.mode import active_tracer, enable_grad, no_grad
from chalkgrad.autograd.node import Node, Operand
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.transforms.pullback import Pullback, unit_seed, zero_like
from chalkgrad.autograd.value import Value
from chalkgrad.autograd.vjp import fitted


def Variable(data: Any, requires_grad: bool = False) -> Tensor:
    """Early PyTorch's way to make a leaf."""
    return as_tensor(data).detach().requires_grad_(requires_grad)


def grad(
    outputs: Any,
    inputs: Any = None,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    """The gradient of the outputs' sum at each of `inputs`. No `.grad` changes.

    `grad_outputs` weighs the entries of each output. With `create_graph`, the gradients can be
    differentiated in their turn. The graph is always retained.

    >>> x = cg.tensor(2.0, requires_grad=True)
    >>> (slope,) = cg.autograd.grad(x**3, x, create_graph=True)
    >>> cg.autograd.grad(slope, x)
    (Tensor(12.),)
    """
    if callable(outputs):
        raise TypeError(
            "autograd.grad takes results and inputs, as in PyTorch. For the gradient of a"
            " function, use cg.grad(f)"
        )
    if not only_inputs:
        raise ValueError("only_inputs must be True. To set .grad as well, call backward()")
    wrt = _variables(inputs, "input")
    totals: list[Operand] = [None] * len(wrt)
    with enable_grad() if create_graph else no_grad():
        for root, seed in _seeded(outputs, grad_outputs):
            for i, part in enumerate(_pulled_back(root, seed, wrt, create_graph)):
                if part is not None:
                    totals[i] = part if totals[i] is None else totals[i] + part
    for i, x in enumerate(wrt):
        if totals[i] is None and materialize_grads:
            totals[i] = _as_node(zero_like(x), x)
        elif totals[i] is None and not allow_unused:
            raise RuntimeError(
                f"the outputs don't depend on input {i}. Pass allow_unused=True to get None for it"
            )
    return tuple(totals)


def _pulled_back(root: Node, seed: Operand, wrt: list[Node], create_graph: bool) -> list[Operand]:
    tracer = active_tracer()
    gradients = Gradients(on_nodes=create_graph or tracer is not None)

    def run() -> list[Operand]:
        start = seed if gradients.on_nodes else getattr(seed, "value", seed)
        Pullback(root, wrt).run(fitted(start, root._numbers), gradients)
        found = map(gradients.total, wrt)
        return [g if g is None else _as_node(g, x) for g, x in zip(found, wrt, strict=True)]

    return list(tracer.differentiate(root, run) if tracer else run())


def _as_node(gradient: Operand, like: Node) -> Operand:
    if isinstance(gradient, Node):  # It may be the seed, or another input's gradient too.
        return as_tensor(gradient).clone() if isinstance(like, Tensor) else gradient
    return Tensor(gradient) if isinstance(like, Tensor) else Value(gradient).detach()


def _listed(x: Any) -> list[Any]:
    return [x] if isinstance(x, Node) or hasattr(x, "shape") or x is None else list(x)


def _variables(given: Any, role: str) -> list[Node]:
    nodes = _listed(given)
    if not nodes or not all(isinstance(x, Node) for x in nodes):
        raise TypeError(f"the {role}s must be a tensor or a list of tensors, not {given!r:.40}")
    for i, x in enumerate(nodes):
        if not x.requires_grad:
            raise RuntimeError(
                f"{role} {i} needs no gradient. Set requires_grad=True before computing with a"
                " tensor, and create_graph=True for a gradient that is to be differentiated"
            )
    return nodes


def _seeded(outputs: Any, weights: Any) -> list[tuple[Any, Operand]]:
    """Each output, with the gradient from which its pass begins."""
    roots = _variables(outputs, "output")
    seeds = [None] * len(roots) if weights is None else _listed(weights)
    if len(seeds) != len(roots):
        raise ValueError(f"there are {len(roots)} output(s), but gradients for {len(seeds)}")
    pairs = []
    for root, seed in zip(roots, seeds, strict=True):
        if seed is None and any(size != 1 for size in root.shape):
            raise RuntimeError(
                f"an output has shape {root.shape}, and not one number. Reduce it with .sum(), or"
                " weigh its entries, as with grad_outputs=cg.ones_like(y)"
            )
        seed = unit_seed(root) if seed is None else as_tensor(seed)
        if getattr(seed, "shape", ()) != root.shape:
            raise ValueError(f"a gradient of shape {seed.shape} doesn't fit {root.shape}")
        pairs.append((root, seed))
    return pairs


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
) -> None:
    """Call `backward` on each of several results, so that the leaves add up their gradients."""
    with enable_grad():
        pairs = [(as_tensor(root), seed) for root, seed in _seeded(tensors, grad_tensors)]
    for root, seed in pairs:
        root.backward(seed, create_graph=create_graph)


def gradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[Any],
    *,
    eps: float | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    raise_exception: bool = True,
) -> bool:
    """Whether `cg.gradcheck` passes. That chooses its own steps and tolerances for each entry.

    So `eps`, `atol` and `rtol` play no part, and the verdict may be stricter than they ask.
    """
    return _passes(func, inputs, raise_exception, order=1)


def gradgradcheck(
    func: Callable[..., Any],
    inputs: Tensor | Sequence[Any],
    *,
    eps: float | None = None,
    atol: float | None = None,
    rtol: float | None = None,
    raise_exception: bool = True,
) -> bool:
    """`gradcheck` for the second derivatives too."""
    return _passes(func, inputs, raise_exception, order=2)


def _passes(func: Callable[..., Any], inputs: Any, raise_exception: bool, order: int) -> bool:
    from chalkgrad.autograd import check  # It loads on first use, as `cg.gradcheck` does.

    # As in PyTorch, only the tensors that need a gradient are checked, and plain numbers are not.
    args = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    places = [i for i, x in enumerate(args) if isinstance(x, Node) and x.requires_grad]
    if not places:
        raise ValueError("gradcheck needs at least one input with requires_grad=True")

    def of_variables(*variables: Node) -> Any:
        given = dict(zip(places, variables, strict=True))
        return func(*[given.get(i, x) for i, x in enumerate(args)])

    report = check.gradcheck(of_variables, [args[i] for i in places], raise_exception, order=order)
    if raise_exception and not report:
        raise check.GradcheckError(report)
    return bool(report)
