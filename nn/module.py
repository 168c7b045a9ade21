"""Module: the base class of every network and layer, whether of Values or of Tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from reprlib import recursive_repr
from textwrap import indent
from typing import Any, Self

from chalkgrad.autograd.arrays import as_dtype, float32, float64
from chalkgrad.autograd.node import Node
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tracing import map_tree
from chalkgrad.autograd.value import Value
from chalkgrad.nn import weights
from chalkgrad.nn.parameter import Parameter, Parameters, clear_gradients

Named = list[tuple[str, Any]]


class Module:
    """Subclass this, keep layers and parameters in attributes, and write `forward`.

    They are found by looking, also inside lists, tuples and dicts, so nothing is registered.

    >>> class Net(nn.Module):
    ...     def __init__(self):
    ...         self.layers = [nn.Linear(2, 3), nn.Linear(3, 1, bias=False)]
    ...
    ...     def forward(self, x):
    ...         return self.layers[1](cg.relu(self.layers[0](x)))
    >>> list(Net().state_dict())
    ['layers.0.weight', 'layers.0.bias', 'layers.1.weight']
    """

    # Defaults on the class, so that a forgotten super().__init__() does no harm.
    training: bool = True
    _buffer_names: tuple[str, ...] = ()
    _adopted_names: tuple[str, ...] = ()  # plain tensors that have been found to need a gradient

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def _missing_forward(self, *args: Any, **kwargs: Any) -> Any:
        """Compute the output. Every module that is called defines this."""
        raise NotImplementedError(f"{type(self).__name__} has no forward method to call")

    forward: Callable[..., Any] = _missing_forward

    def _members(self) -> list[tuple[str, Any]]:
        """The modules and nodes that this module itself holds, by name."""
        return _held_in(vars(self).items())

    def named_children(self) -> list[tuple[str, Module]]:
        """The modules directly inside this one, once each, with their names."""
        return _once_each([(name, x) for name, x in self._members() if isinstance(x, Module)])

    def children(self) -> list[Module]:
        """The modules directly inside this one."""
        return [child for _, child in self.named_children()]

    def _walk(self, buffers: bool = False, path: str = "", outer: tuple[int, ...] = ()) -> Named:
        """This module and its parameters, and then the same for each child."""
        prefix, outer = path and f"{path}.", (*outer, id(self))
        own: Named = [(path, self)]
        inner: Named = []
        for name, member in self._members():
            if isinstance(member, Module):
                if id(member) not in outer:  # A child may refer back to its parent.
                    inner += member._walk(buffers, prefix + name, outer)
            elif buffers if name in self._buffer_names else self._trains(name, member):
                own.append((prefix + name, member))
        return own + inner

    def _trains(self, name: str, node: Node) -> bool:
        """Whether the node is a parameter. Freezing one doesn't stop it from being saved."""
        if node.op is not None:
            return False
        if isinstance(node, Value):  # Results from under no_grad have edge slots; leaves don't.
            return node._needs_grad or not hasattr(node, "_left")
        if isinstance(node, Parameter) or name in self._adopted_names:
            return True
        if node._needs_grad:
            self._adopted_names += (name,)
        return node._needs_grad

    def named_modules(self) -> list[tuple[str, Module]]:
        """This module and all inside it, once each, with paths such as "layers.0"."""
        return _once_each([(path, x) for path, x in self._walk() if isinstance(x, Module)])

    def modules(self) -> list[Module]:
        """This module and all inside it."""
        return [module for _, module in self.named_modules()]

    def named_parameters(self) -> list[tuple[str, Any]]:
        """Every parameter, once each, with paths such as "layers.0.weight"."""
        return _once_each([(path, x) for path, x in self._walk() if isinstance(x, Node)])

    def parameters(self) -> list[Any]:
        """Every Parameter, and every other leaf that needs a gradient, once each."""
        return Parameters(dict.fromkeys([x for _, x in self._walk() if isinstance(x, Node)]))

    def register_buffer(self, name: str, tensor: Any) -> None:
        """Keep a tensor that is saved with the weights but is not trained."""
        setattr(self, name, Tensor(tensor))
        self._buffer_names = (*self._buffer_names, name)

    def buffers(self) -> list[Any]:
        """The tensors from `register_buffer`, here and in the modules inside."""
        parameters = set(self.parameters())
        return [x for x in dict.fromkeys(self._saved().values()) if x not in parameters]

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients: a Value's becomes 0, and a Tensor's None."""
        clear_gradients(self.parameters(), set_to_none)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze the parameters with False, and let them train again with True."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def _saved(self) -> dict[str, Node]:
        found = [(path, x) for path, x in self._walk(buffers=True) if isinstance(x, Node)]
        saved = dict(found)
        for path, node in found:
            if saved[path] is not node:
                raise ValueError(f"two parameters are both called {path!r}; rename one")
        return saved

    def state_dict(self) -> dict[str, Tensor]:
        """A copy of the weights, by path. Later training doesn't change it."""
        return {path: Tensor(node) for path, node in self._saved().items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> weights.Misfit:
        """Copy in weights from a `state_dict`, ours or PyTorch's: all of them, or on error none.

        With strict=False, missing and unexpected keys are returned instead of refused.
        """
        return weights.load_into(self._saved(), state_dict, strict)

    def train(self, mode: bool = True) -> Self:
        """Switch this module and all inside it to training, in which Dropout drops."""
        if not isinstance(mode, bool):
            raise TypeError("train() only sets the mode, True or False; to train, use cg.fit")
        for module in self.modules():
            module.training = mode
        return self

    def eval(self) -> Self:
        """Switch this module and all inside it to evaluation, in which Dropout does nothing."""
        return self.train(False)

    def to(self, dtype: Any) -> Self:
        """Convert the tensors to float32 or float64, in place. Values are always float64."""
        if isinstance(dtype, str) and dtype.startswith(("cpu", "cuda", "mps")):
            if dtype != "cpu":
                raise ValueError(f"chalkgrad runs only on the CPU, not on {dtype!r}")
            return self
        dtype = as_dtype(dtype)
        if dtype.kind != "f":
            raise TypeError(f"parameters are float32 or float64, not {dtype}")
        for _, x in self._walk(buffers=True):
            if isinstance(x, Tensor) and x.dtype.kind == "f":
                x._replace(x._data.astype(dtype))
                x.grad = None if x.grad is None else x.grad.astype(dtype)
        return self

    def float(self) -> Self:
        """Convert the tensors to float32."""
        return self.to(float32)

    def double(self) -> Self:
        """Convert the tensors to float64."""
        return self.to(float64)

    def apply(self, function: Callable[[Module], object]) -> Self:
        """Call `function` on each module, children first, for example to set their weights."""
        seen = set()

        def visit(module: Module) -> None:
            seen.add(id(module))
            for child in module.children():
                if id(child) not in seen:
                    visit(child)
            function(module)

        visit(self)
        return self

    def extra_repr(self) -> str:
        """The settings to show between the parentheses when this module is printed."""
        return ""

    def _shown(self) -> list[tuple[str, Any]]:
        return [(name, x) for name, x in self._members() if isinstance(x, Module)]

    @recursive_repr()
    def __repr__(self) -> str:
        settings = self.extra_repr()
        lines = [f"({name}): {_describe(child)}" for name, child in self._shown()]
        if not lines:
            return f"{type(self).__name__}({settings})"
        body = "\n".join([settings, *lines] if settings else lines)
        return f"{type(self).__name__}(\n{indent(body, '  ')}\n)"

    def __getstate__(self) -> Any:
        # A graph can't be pickled, so a result that `forward` has kept is stored as its numbers.
        return {name: _without_graphs(x) for name, x in vars(self).items()}


def _held_in(
    entries: Iterable[tuple[Any, Any]], prefix: str = "", outer: tuple[int, ...] = ()
) -> Named:
    found = []
    for key, x in entries:
        if isinstance(x, (Node, Module)):
            found.append((f"{prefix}{key}", x))
        elif isinstance(x, (list, tuple, dict)) and id(x) not in outer:
            inner = x.items() if isinstance(x, dict) else enumerate(x)
            found += _held_in(inner, f"{prefix}{key}.", (*outer, id(x)))
    return found


def _once_each(named: Named) -> Named:
    first: dict[int, tuple[str, Any]] = {}
    for pair in named:
        first.setdefault(id(pair[1]), pair)
    return list(first.values())


def _without_graphs(x: Any) -> Any:
    if any(isinstance(held, Node) and not held.is_leaf for _, held in _held_in([("", x)])):
        return map_tree(lambda y: y if getattr(y, "is_leaf", True) else y.detach(), x)
    return x


def _describe(layer: Any) -> str:
    return repr(layer) if isinstance(layer, Module) else getattr(layer, "__name__", repr(layer))
