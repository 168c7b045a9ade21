"""Kernels are right for other processors than this one, and our own math functions are accurate."""

import math
import re

import numpy as np
import pytest
from kernel_cases import FAMILIES, assert_case_replays
from llvmlite import binding

import chalkgrad as cg
from chalkgrad.autograd.compiler.kernels import build, processor
from chalkgrad.autograd.compiler.kernels.processor import Processor
from chalkgrad.autograd.compiler.runtime import program

pytestmark = pytest.mark.thorough  # These compile the kernels again for each processor.

HOST = processor.host()
# Each comes with the features that the host needs to run its code.
PROCESSORS = {
    "this one": (HOST, []),
    "SSE2": (Processor("x86-64", "", 16, 16), ["+sse2"]),
    "AVX2": (Processor("x86-64", "+avx2,+fma", 32, 16), ["+avx2", "+fma"]),
    "ARM's width": (HOST._replace(vector_bytes=16, registers=32), []),
}


@pytest.fixture
def target(request, monkeypatch):
    chosen, needs = PROCESSORS[request.param]
    if not set(needs) <= set(HOST.features.split(",")):
        pytest.skip(f"this processor can't run {request.param}")
    monkeypatch.setattr(processor, "host", lambda: chosen)
    return chosen


def assembly_of_each_family(monkeypatch, triple, name, features):
    kernels = []
    monkeypatch.setattr(program, "build", lambda new: kernels.extend(new) or build.build(new))
    for family in FAMILIES:
        assert_case_replays(family, 0)
    machine = binding.Target.from_triple(triple).create_target_machine(name, features)
    module = binding.parse_assembly(build.written(kernels))
    module.triple = triple
    return machine.emit_assembly(module)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("target", list(PROCESSORS)[1:], indirect=True)
def test_each_family_of_kernels(target, family, seed):
    assert_case_replays(family, seed)


@pytest.mark.parametrize("target", ["SSE2"], indirect=True)
def test_code_for_sse2_has_no_avx(target, monkeypatch):
    text = assembly_of_each_family(monkeypatch, binding.get_process_triple(), *target[:2])
    assert "mulps" in text
    assert not re.search(r"^\s+v\w+\s|%[yz]mm", text, re.MULTILINE)


@pytest.mark.parametrize("target", ["ARM's width"], indirect=True)
def test_kernels_compile_for_arm(target, monkeypatch):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        binding.Target.from_triple(triple := "aarch64-unknown-linux-gnu")
    except RuntimeError:
        pytest.skip("this llvmlite was built without ARM")
    assert "fmla" in assembly_of_each_family(monkeypatch, triple, "generic", "")


def over_the_whole_range(name, dtype):
    limits = np.finfo(dtype)
    tiny, largest = float(limits.smallest_subnormal), float(limits.max) / 2
    sizes = np.concatenate([np.geomspace(tiny, largest, 4000), np.linspace(0.001, 7, 4000)])
    sizes = np.concatenate([sizes, np.linspace(7, -math.log(tiny) + 2, 2000), 1 - sizes[sizes < 1]])
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    lowest = {"log": 0, "log1p": -1}.get(name, -math.inf)
    highest = math.log(limits.max) - 0.001 if "exp" in name else math.inf
    return x[(lowest < x) & (x < highest)]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["exp", "expm1", "log", "log1p", "tanh", "erf"])
@pytest.mark.parametrize(
    "target", ["this one", "SSE2"], indirect=True
)  # SSE2 rounds a·b + c twice.
def test_our_own_math_is_good_to_the_last_places(target, name, dtype):
    x, compiled = over_the_whole_range(name, dtype), cg.compile(getattr(cg, name))
    exact = np.array(list(map(getattr(math, name), x.tolist())), dtype)
    np.testing.assert_array_max_ulp(compiled(x), exact, maxulp=6 if name == "erf" else 4)
    assert compiled.eager_calls == 0
    assert "NumPy" not in str(compiled)
