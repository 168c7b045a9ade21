"""Plain central differences, kept apart from gradcheck so that each can catch the other."""

import numpy as np

import chalkgrad as cg


def central_differences(f, arrays, step=1e-6):
    """The gradient of f, which returns one number, for each of its array arguments."""
    gradients = []
    for position, array in enumerate(arrays):
        gradient = np.zeros(np.shape(array))
        for at in np.ndindex(gradient.shape):
            for direction in (1, -1):
                moved = [np.array(x, float) for x in arrays]
                moved[position][at] += direction * step
                gradient[at] += direction * f(*map(cg.tensor, moved)).item() / (2 * step)
        gradients.append(gradient)
    return gradients


def backpropagated(f, *points, kind="tensor"):
    """(f's value, its gradients), with the points as Tensors or as Values."""
    leaves = [cg.Value(x) if kind == "value" else cg.tensor(x, requires_grad=True) for x in points]
    out = f(*leaves)
    out.backward()
    return out.item(), [np.zeros(x.shape) if x.grad is None else x.grad for x in leaves]
