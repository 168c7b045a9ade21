"""Inside `cg.grad` and its kin any node may stand in for a weight. This puts the weight back."""

from functools import partial
from typing import Any

from chalkgrad.autograd.module_call import running_call
from chalkgrad.autograd.transforms.variables import is_in_transform, on_exit
from chalkgrad.nn.module.members import Members, nodes_in
from chalkgrad.nn.parameter import Parameter


def is_stand_in(module: Members, name: str, given: Any) -> bool:
    """Whether assigning `given` to this attribute should last only as long as the transform."""
    if not is_in_transform() or name not in vars(module) or name in module._kept_paths:
        return False
    nodes = nodes_in(vars(module)[name])
    if running_call() is None:  # A call that fills an empty attribute only keeps something.
        nodes += nodes_in(given)
    return any(node.requires_grad or isinstance(node, Parameter) for node in nodes)


def restore_afterwards(module: Members, name: str) -> None:
    on_exit(partial(vars(module).update, {name: vars(module)[name]}))


class WeightList(list[Any]):
    """A neuron's weights. A plain list would not notice `neuron.w[0] = stand_in`."""

    def __setitem__(self, index: Any, given: Any) -> None:
        if is_in_transform():
            on_exit(partial(super().__setitem__, slice(None), list(self)))
        super().__setitem__(index, given)
