"""What version 0.1.0 pickled still opens, and works as it did."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import chalkgrad as cg
from chalkgrad import nn

FILE = Path(__file__).parent / "fixtures" / "version1.pickle"


@pytest.fixture
def stored():
    return pickle.loads(FILE.read_bytes())


def test_it_opens_before_chalkgrad_is_imported(tmp_path):
    code = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
    subprocess.run([sys.executable, "-c", code, FILE], cwd=tmp_path, check=True)


def test_layers_and_losses_compute_the_same(stored):
    for f, args, expected in stored["calls"]:
        np.testing.assert_allclose(cg.as_tensor(f(*args)).tolist(), expected, rtol=1e-12)


def test_modules_list_the_same_parameters(stored):
    for module, parameters, keys in stored["modules"]:
        assert [(name, p.requires_grad) for name, p in module.named_parameters()] == parameters
        assert list(module.state_dict()) == keys


def test_optimizers_carry_on(stored):
    for optimizer, expected in stored["optimizers"]:
        (w,) = optimizer.parameters()
        optimizer.zero_grad()
        (w * w).sum().backward()
        optimizer.step()
        assert w.tolist() == pytest.approx(expected, rel=1e-12)


def test_classes_and_functions_are_the_current_ones(stored):
    history, losses = stored["history"]
    assert (type(history), history["loss"]) == (nn.History, losses)
    for module, name, found in stored["functions"]:
        assert found is getattr(sys.modules[module], name)
