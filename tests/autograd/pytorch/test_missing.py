"""A PyTorch name or argument that we lack gets an error that says so, and names the nearest way."""

import pickle

import pytest

import chalkgrad as cg
from chalkgrad import nn
from chalkgrad.autograd.pytorch.advice import FOR_ARGUMENTS, FOR_NAMES
from chalkgrad.autograd.pytorch.names import ARGUMENTS, NAMES
from chalkgrad.nn import functional as F

x = cg.ones(2, 2)
OURS = {
    "torch": cg,
    "Tensor": x,
    "cuda": cg.cuda,
    "linalg": cg.linalg,
    "autograd": cg.autograd,
    "autograd.functional": cg.autograd.functional,
    "nn": nn,
    "nn.functional": F,
    "nn.init": nn.init,
    "nn.utils": nn.utils,
    "nn.Module": nn.Linear(1, 1),
    "optim": cg.optim,
    "optim.lr_scheduler": cg.optim.lr_scheduler,
    "utils": cg.utils,
    "utils.data": cg.utils.data,
}


@pytest.mark.parametrize("space", OURS)
def test_every_name_that_we_lack_is_explained(space):
    owner = OURS[space]
    lacked = [name for name in NAMES[space].split() if not hasattr(owner, name)]
    assert not {*lacked} & {*dir(owner)}
    for name in lacked[::5]:
        with pytest.raises(AttributeError, match=f"{name} is PyTorch's, and chalkgrad lacks it. ."):
            getattr(owner, name)
    with pytest.raises(AttributeError) as misspelt:
        _ = owner.linaer
    assert "PyTorch" not in str(misspelt.value)


def test_the_advice_is_for_names_that_pytorch_has_and_we_lack():
    for name in " ".join(FOR_NAMES).split():
        spaces = [space for space in OURS if f" {name} " in NAMES[space]]
        if "*" not in name and spaces:
            assert not all(hasattr(OURS[space], name) for space in spaces), name
    assert {*" ".join(FOR_ARGUMENTS).split()} <= {*ARGUMENTS.split()}


def test_advice_reaches_arrays_and_imports():
    with pytest.raises(AttributeError, match=r"use \.float\(\)"):
        x.data.half()
    with pytest.raises(ImportError, match="2d form"):
        from chalkgrad.nn import Conv3d  # noqa: F401
    assert not hasattr(cg.Tensor, "half")
    assert "half" not in dir(nn.Parameter)


@pytest.mark.parametrize(
    ("call", "way"),
    [
        (lambda: cg.sum(x, out=x), "copy_"),
        (lambda: cg.zeros(2, layout=None), "layout of memory"),
        (lambda: x.clone(memory_format=None), "layout of memory"),
        (lambda: x.to(memory_format=None), "layout of memory"),
        (lambda: x.sum().backward(inputs=[x]), r"autograd\.grad"),
        (lambda: cg.optim.Adam([nn.Parameter(x)], capturable=True), "kernels"),
        (lambda: nn.MSELoss(size_average=False), "reduction="),
        (lambda: F.mse_loss(x, x, size_average=False), "reduction="),
    ],
)
def test_an_argument_that_we_lack_is_explained(call, way):
    with pytest.raises(TypeError, match=f"PyTorch has an argument of that name.*{way}"):
        call()


def test_a_misspelt_argument_is_not_called_pytorchs():
    with pytest.raises(TypeError, match=r"'reductoin'$"):
        F.mse_loss(x, x, reductoin="sum")


def test_the_functions_still_pickle():
    for owner in (cg, cg.linalg, F, nn.init):
        for function in [x for name, x in vars(owner).items() if name[0] != "_" and callable(x)]:
            assert pickle.loads(pickle.dumps(function)) is function


def test_a_module_that_we_lack_is_explained():
    with pytest.raises(ModuleNotFoundError, match=r"torch\.func is PyTorch's.*cg\.grad"):
        from chalkgrad.func import vmap  # noqa: F401
