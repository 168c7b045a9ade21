"""grad, jacobian, hessian and jvp, beside HIPS autograd, torch.func and JAX without jit."""

import autograd
import autograd.numpy as anp
import jax
import numpy as np
import torch
from harness import OURS, heading, race, report

import chalkgrad as cg


def rosenbrock(lib):
    return lambda x: lib.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)


def wave(lib):
    return lambda x: lib.tanh(x) * lib.sin(x + lib.sum(x))


def scalar(lib):
    return lambda x: lib.log(x) + x * 5 - lib.sin(x * x)


def contenders(transform, function, x):
    arguments = {OURS: x, "autograd": x}
    arguments |= {"PyTorch": torch.tensor(x, dtype=torch.float64), "JAX": jax.numpy.array(x)}
    functions = {OURS: cg, "autograd": anp, "PyTorch": torch, "JAX": jax.numpy}
    made = {name: transform[name](function(lib)) for name, lib in functions.items()}
    return {name: lambda name=name: np.asarray(made[name](arguments[name])) for name in made}


def along_itself(jvp):
    return lambda f: lambda x: jvp(f, (x,), (x,))[1]


GRAD = {OURS: cg.grad, "autograd": autograd.grad, "PyTorch": torch.func.grad, "JAX": jax.grad}
SECOND = {name: lambda f, grad=grad: grad(grad(f)) for name, grad in GRAD.items()}
JACOBIAN = {
    OURS: cg.jacobian,
    "autograd": autograd.jacobian,
    "PyTorch": torch.func.jacrev,
    "JAX": jax.jacrev,
}
HESSIAN = {
    OURS: cg.hessian,
    "autograd": autograd.hessian,
    "PyTorch": torch.func.hessian,
    "JAX": jax.hessian,
}
JVP = {
    OURS: along_itself(cg.jvp),
    "autograd": lambda f: lambda x: autograd.make_jvp(f)(x)(x)[1],
    "PyTorch": along_itself(torch.func.jvp),
    "JAX": along_itself(jax.jvp),
}


def main():
    jax.config.update("jax_enable_x64", True)
    heading("Transforms")
    for name, transform, function, sizes in [
        ("grad", GRAD, scalar, [None]),
        ("grad of grad", SECOND, scalar, [None]),
        ("grad", GRAD, rosenbrock, [10, 100_000]),
        ("jacobian", JACOBIAN, wave, [3, 100]),
        ("hessian", HESSIAN, rosenbrock, [3, 100]),
        ("jvp", JVP, wave, [10, 100_000]),
    ]:
        for size in sizes:
            x = 1.3 if size is None else np.random.default_rng(0).normal(size=size)
            works = contenders(transform, function, x)
            for work in works.values():
                np.testing.assert_allclose(work(), works[OURS](), rtol=1e-6, atol=1e-7)
            inputs = "one number" if size is None else f"{size:,} inputs"
            small, large = (1.3, 0.4) if transform is JVP else (1.5, 1)
            target = small if (size or 1) <= 10 else large
            report(f"{name}, {inputs}", race(works, seconds=0.04, rounds=5), target)


if __name__ == "__main__":
    main()
