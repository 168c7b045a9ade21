"""Module: the base class of every network and layer, whether of Values or of Tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from contextvars import ContextVar
from reprlib import recursive_repr
from textwrap import indent
from typing import Any, NoReturn, Self

from chalkgrad.autograd.arrays import as_dtype, float32, float64
from chalkgrad.autograd.module_call import running_call
from chalkgrad.autograd.node import Node, ancestors
from chalkgrad.autograd.pytorch.devices import ONLY_THE_CPU, check_device
from chalkgrad.autograd.pytorch.devices import device as Device
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.transforms.trees import map_tree
from chalkgrad.autograd.value import Value
from chalkgrad.nn.arguments import numbers_in
from chalkgrad.nn.module.calls import module_call, untrainable, wrap_methods
from chalkgrad.nn.module.children import Children
from chalkgrad.nn.module.hooks import Hook, RemovableHandle, add_hook
from chalkgrad.nn.module.kept import note_assignment
from chalkgrad.nn.module.labels import BlockLabel
from chalkgrad.nn.module.members import Members, nodes_in
from chalkgrad.nn.module.stand_ins import is_stand_in, restore_afterwards
from chalkgrad.nn.module.state_dict import Misfit, load_into
from chalkgrad.nn.parameter import (
    Parameter,
    as_parameter,
    clear_gradients,
    is_leaf_value,
    is_trainable_leaf,
)

# The modules whose `train` is under way, as a child may refer back to its parent.
_switching: ContextVar[tuple[int, ...]] = ContextVar("switching", default=())


class Module(Members):
    """The base class of networks. Keep layers and parameters in attributes, and write `forward`.

    `model(x)` then runs `forward`, and `model.parameters()` lists what an optimizer should train.
    It finds them by looking through the attributes, also inside lists, tuples and dicts, so nothing
    needs to be registered.

    >>> class Net(nn.Module):
    ...     def __init__(self):
    ...         self.layers = [nn.Linear(2, 3), nn.Linear(3, 1, bias=False)]
    ...
    ...     def forward(self, x):
    ...         return self.layers[1](cg.relu(self.layers[0](x)))
    >>> list(Net().state_dict())
    ['layers.0.weight', 'layers.0.bias', 'layers.1.weight']
    """

    training: bool = True  # on the class, so that a forgotten super().__init__() does no harm
    _hooks: tuple[Hook, ...] = ()
    _modules = Children()
    _parameter_names: tuple[str, ...] = ()  # These take a parameter even while they hold None.

    __call__: Callable[..., Any] = module_call()

    def _missing_forward(self, *args: Any, **kwargs: Any) -> Any:
        """Compute the output. Each module defines this, and `module(x)` runs it."""
        raise NotImplementedError(f"{type(self).__name__} has no forward method to call")

    forward: Callable[..., Any] = _missing_forward

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        wrap_methods(cls)

    def __setattr__(self, name: str, given: Any, /) -> None:
        _refuse_to_hide_a_method(name, given)
        old = vars(self).get(name)
        if isinstance(old, Parameter) or name in self._parameter_names:
            given = as_parameter(name, given)
        if is_stand_in(self, name, given):
            restore_afterwards(self, name)
        elif given is not old:
            if is_trainable_leaf(old) and _is_unrelated_result(given, self):
                raise untrainable(self, name)
            note_assignment(self, name, given)
        super().__setattr__(name, given)

    def add_module(self, name: str, module: Module) -> None:
        """Keep a module in the attribute `name`. In a Sequential, a new name adds a last layer."""
        setattr(self, name, module)

    def register_parameter(self, name: str, param: Any) -> None:
        """Keep a parameter, or None, in the attribute `name`."""
        setattr(self, name, as_parameter(name, param))

    def register_buffer(self, name: str, tensor: Any, persistent: bool = True) -> None:
        """Keep a tensor, or None, that is not trained. If `persistent`, it is in `state_dict`."""
        _refuse_to_hide_a_method(name, tensor)
        is_constant = isinstance(tensor, Tensor) and tensor.op is None and not tensor.requires_grad
        vars(self)[name] = tensor if is_constant or tensor is None else Tensor(numbers_in(tensor))
        vars(self)["_buffer_names"] = tuple(dict.fromkeys((*self._buffer_names, name)))
        unsaved = self._unsaved_names - {name} if persistent else self._unsaved_names | {name}
        if unsaved != self._unsaved_names:
            vars(self)["_unsaved_names"] = unsaved

    def register_forward_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Run `hook(module, args, output)` after each call. It may return another output.

        With `prepend`, it runs before the other hooks. With `with_kwargs`, it is called as
        `hook(module, args, kwargs, output)`. The handle that comes back has a method `remove()`.

        >>> layer = nn.Linear(3, 2)
        >>> handle = layer.register_forward_hook(lambda module, args, output: print(output.shape))
        >>> y = layer(cg.zeros(5, 3))
        (5, 2)
        >>> handle.remove()
        """
        return add_hook(self, Hook(hook, False, with_kwargs), prepend)

    def register_forward_pre_hook(
        self, hook: Callable[..., Any], *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Run `hook(module, args)` before each call. It may return other arguments.

        The options and the handle are those of `register_forward_hook`.
        """
        return add_hook(self, Hook(hook, True, with_kwargs), prepend)

    def register_full_backward_hook(self, hook: Callable[..., Any]) -> NoReturn:
        """Refused, since every result keeps its gradient and needs no hook to show it."""
        raise NotImplementedError(
            "chalkgrad has no backward hooks, since every result keeps its gradient. Store the"
            " output with register_forward_hook, and read its .grad after backward()"
        )

    register_backward_hook = register_full_backward_hook

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Forget the gradients. A Value's becomes 0, and a Tensor's None if `set_to_none`."""
        clear_gradients(self.parameters(), set_to_none)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Freeze the parameters with False, and let them train again with True."""
        for parameter in self.parameters():
            parameter.requires_grad = requires_grad
        return self

    def state_dict(self) -> dict[str, Tensor]:
        """A copy of the parameters and buffers, by paths such as "0.weight", for `cg.save`.

        Later training doesn't change it.
        """
        return {path: Tensor(node.value) for path, node in self._parameters_and_buffers().items()}

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> Misfit:
        """Copy in weights from a `state_dict`, ours or PyTorch's: all of them, or on error none.

        With strict=False, missing and unexpected keys are returned instead of refused.
        """
        if not isinstance(state_dict, Mapping):
            raise TypeError(
                f"load_state_dict takes a dictionary of weights, not {type(state_dict).__name__}."
                " Get one from model.state_dict() or cg.load(path)"
            )
        with ExitStack() as undo:
            for prefix, module in self._tree():
                module._before_loading(state_dict, prefix, undo)
            misfit = load_into(self._parameters_and_buffers(), state_dict, strict)
            undo.pop_all()
        return misfit

    def _before_loading(self, saved: Mapping[str, Any], prefix: str, undo: ExitStack) -> None:
        """A lazy layer takes its size from the saved weights. `undo` runs if they are refused."""

    def train(self, mode: bool = True) -> Self:
        """Put this module and all inside it in training mode, or with False in evaluation mode.

        This trains nothing. It tells Dropout to drop, and BatchNorm to use the batch's statistics.
        """
        if not isinstance(mode, bool):
            raise TypeError("train() only sets the mode, True or False; to train, use cg.fit")
        self.training = mode
        token = _switching.set((*_switching.get(), id(self)))
        try:
            for child in self.children():
                if id(child) not in _switching.get():
                    child.train(mode)  # A subclass may override this, to stay in one mode.
        finally:
            _switching.reset(token)
        return self

    def eval(self) -> Self:
        """Put this module and all inside it in evaluation mode, to predict.

        Dropout then does nothing, and BatchNorm uses its running statistics. Ops are still
        recorded, unless they run under `cg.no_grad()`.
        """
        return self.train(False)

    def to(self, device: Any = None, dtype: Any = None, non_blocking: bool = False) -> Self:
        """Convert the tensors in place: `to(cg.float32)`. Values are always float64.

        A device may come first. It must be the CPU, where nothing moves and so nothing blocks.
        """
        if isinstance(device, Tensor):
            device, dtype = None, device.dtype
        elif dtype is None and not _names_a_device(device):
            device, dtype = None, device
        check_device(device)
        if dtype is None:
            return self
        dtype = as_dtype(dtype)
        if dtype.kind != "f":
            raise TypeError(f"parameters are float32 or float64, not {dtype}")
        for x in self.parameters() + self.buffers():
            if isinstance(x, Tensor) and x.dtype.kind == "f":
                x._replace(x._numbers.astype(dtype))
                x.grad = None if x.grad is None else x.grad.astype(dtype)
        return self

    def cpu(self) -> Self:
        """Return this module, which is always on the CPU."""
        return self

    def cuda(self, device: Any = None) -> NoReturn:
        """Refused, since there is only the CPU."""
        raise RuntimeError(f"there is no GPU to move this module to: {ONLY_THE_CPU}")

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

    def block_label(self) -> BlockLabel:
        """The words and the kind of this module's box in an architecture diagram.

        A module of any kind but "block" is drawn as one box, whatever it holds.

        >>> nn.Conv2d(1, 6, 5).block_label()
        BlockLabel(text='5×5 conv, 6', kind='convolution')
        """
        return BlockLabel(type(self).__name__)

    def _symbol(self, name: str) -> str | None:
        """What figures call the parameter `name`, where textbooks have a symbol of their own."""
        return None

    def _shown(self) -> list[tuple[str, Any]]:
        """The named children that `repr` lists."""
        return self._own_modules()

    @recursive_repr()
    def __repr__(self) -> str:
        settings = self.extra_repr()
        lines = [f"({name}): {_describe(child)}" for name, child in self._shown()]
        if not lines:
            return f"{type(self).__name__}({settings})"
        body = "\n".join([settings, *lines] if settings else lines)
        return f"{type(self).__name__}(\n{indent(body, '  ')}\n)"

    def __getstate__(self) -> Any:
        # A graph can't be pickled, so a result that the module holds is stored as its numbers.
        state = {name: _without_graphs(x) for name, x in vars(self).items()}
        # A Value comes back as a leaf, and must not be taken for a frozen weight.
        nodes = self._own_nodes()
        if results := {path for path, x in nodes if isinstance(x, Value) and not is_leaf_value(x)}:
            state["_kept_paths"] = self._kept_paths | results
        return state


def _refuse_to_hide_a_method(name: str, given: Any) -> None:
    is_method = name != "forward" and callable(getattr(Module, name, None)) and name in dir(Module)
    if is_method and (isinstance(given, Module) or not callable(given)):
        raise AttributeError(
            f"an attribute called {name!r} would hide the method {name}() of nn.Module."
            f" Give it another name, such as {'layers' if name == 'modules' else name + '_'!r}"
        )


def _names_a_device(x: Any) -> bool:
    is_text = isinstance(x, str) and x.startswith(("cpu", "cuda", "mps", "xpu", "meta"))
    return is_text or isinstance(x, Device | int)


def _is_unrelated_result(given: Any, module: Module) -> bool:
    """Whether `given` is an op's result, set outside any call, that no parameter went into.

    Put in a weight's place, as in `self.w = 0.01 * w`, it would never be trained.
    """
    if running_call() or not isinstance(given, Node) or given.is_leaf:
        return False
    return set(module.parameters()).isdisjoint(ancestors(given))


def _without_graphs(x: Any) -> Any:
    if all(node.is_leaf for node in nodes_in(x)):
        return x
    return map_tree(lambda y: y if getattr(y, "is_leaf", True) else y.detach(), x)


def _describe(layer: Any) -> str:
    return repr(layer) if isinstance(layer, Module) else getattr(layer, "__name__", repr(layer))
