"""Each public name can be found, completed, explained by help() and looked up in the reference."""

import inspect
import re
from pathlib import Path

import pytest

import chalkgrad as cg

REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
MODULES = [cg, cg.nn, cg.nn.functional, cg.optim, cg.datasets, cg.features, cg.plot, cg.viz]
CLASSES = [cg.Value, cg.Tensor, cg.nn.Module, cg.optim.Optimizer, cg.Drawing, cg.Stepper]


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__)
def test_every_name_has_help_and_is_in_the_reference(module):
    listed = set(re.findall(r"`(\w+)", REFERENCE))
    for name in module.__all__:
        assert inspect.getdoc(getattr(module, name)), name
        assert name in listed, name


@pytest.mark.parametrize("kind", CLASSES, ids=lambda kind: kind.__name__)
def test_every_method_has_help(kind):
    assert [n for n in dir(kind) if n[0] != "_" and not inspect.getdoc(getattr(kind, n))] == []


def test_completion_offers_the_public_names_alone():
    assert set(dir(cg)) == {*cg.__all__, "__version__"}
    with pytest.raises(AttributeError, match="no attribute 'drawe'"):
        _ = cg.drawe


def test_submodules_import_as_they_do_in_pytorch():
    import chalkgrad.optim as optim
    from chalkgrad.datasets import moons

    assert optim is cg.optim
    assert moons is cg.datasets.moons


def test_help_shows_the_arguments():
    assert list(inspect.signature(cg.Tensor.mul).parameters) == ["self", "other"]
    assert "mask" in inspect.signature(cg.Tensor.masked_fill_).parameters
    assert "dtype" in inspect.signature(cg.Tensor).parameters
    assert "requires_grad" in cg.randn.__doc__
    assert "keepdim" in cg.Tensor.sum.__doc__
