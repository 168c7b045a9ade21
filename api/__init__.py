"""chalkgrad: write the maths once, then differentiate it, check it, draw it and step through it.

>>> a, b = cg.Value(2.0), cg.Value(1.0)
>>> e = (a + b) * (b + 1)
>>> e.backward()
>>> a.grad, b.grad
(2.0, 5.0)

Where to go from here, each with a help() of its own:

compute        Value, tensor, grad, jacobian, hessian, gradcheck
build, train   nn, optim, datasets, fit, compile, save, load
show           draw, Stepper, plot, animate, formula, trace_table, explore, playground

In a shell, `chalkgrad demo` lists the lessons of a first course.
"""

from importlib import import_module as _import_module
from math import e, inf, nan, pi
from typing import TYPE_CHECKING as _TYPE_CHECKING

from chalkgrad import autograd
from chalkgrad.autograd.arrays import bool_ as bool
from chalkgrad.autograd.arrays import float32, float64, int64
from chalkgrad.autograd.custom import elementwise, structural
from chalkgrad.autograd.functions.comparing import allclose, equal
from chalkgrad.autograd.functions.counting import bincount, histc, histogram
from chalkgrad.autograd.functions.diagonals import diag, diagonal, trace
from chalkgrad.autograd.functions.distances import cdist, cosine_similarity
from chalkgrad.autograd.functions.formulas import lerp, nan_to_num, reciprocal, rsqrt
from chalkgrad.autograd.functions.lookups import (
    index_add,
    index_select,
    scatter,
    scatter_add,
    take_along_dim,
)
from chalkgrad.autograd.functions.masks import (
    count_nonzero,
    masked_fill,
    nonzero,
    tril,
    triu,
    where,
)
from chalkgrad.autograd.functions.products import bmm, cov, einsum
from chalkgrad.autograd.functions.reordering import flip, movedim, roll
from chalkgrad.autograd.functions.repeating import (
    expand,
    expand_as,
    repeat,
    repeat_interleave,
    tile,
)
from chalkgrad.autograd.functions.sorting import median, mode, quantile, sort, topk, unique
from chalkgrad.autograd.functions.splitting import chunk, narrow, split, unbind
from chalkgrad.autograd.functions.stacking import column_stack, hstack, vstack
from chalkgrad.autograd.mode import enable_grad, is_grad_enabled, no_grad
from chalkgrad.autograd.ops.activations import (
    elu,
    leaky_relu,
    logaddexp,
    relu,
    sigmoid,
    silu,
    softplus,
    tanh,
)
from chalkgrad.autograd.ops.arithmetic import add, div, mul, neg, pow, square, sub
from chalkgrad.autograd.ops.choices import (
    clip,
    greater,
    greater_equal,
    isclose,
    isfinite,
    isinf,
    isnan,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    maximum,
    minimum,
    not_equal,
)
from chalkgrad.autograd.ops.exponentials import exp, expm1, log, log1p, log2, log10, sqrt
from chalkgrad.autograd.ops.gathering import gather
from chalkgrad.autograd.ops.gaussian import erf, gelu
from chalkgrad.autograd.ops.inverses import det
from chalkgrad.autograd.ops.joining import cat, stack
from chalkgrad.autograd.ops.matrices import dot, matmul, outer
from chalkgrad.autograd.ops.ordering import argsort
from chalkgrad.autograd.ops.reductions import (
    all,
    any,
    argmax,
    argmin,
    cumprod,
    cumsum,
    mean,
    prod,
    sum,
)
from chalkgrad.autograd.ops.reductions import max as amax
from chalkgrad.autograd.ops.reductions import min as amin
from chalkgrad.autograd.ops.shapes import (
    broadcast_to,
    clone,
    flatten,
    permute,
    ravel,
    reshape,
    squeeze,
    transpose,
    unsqueeze,
)
from chalkgrad.autograd.ops.softmax import log_softmax, logsumexp, softmax
from chalkgrad.autograd.ops.statistics import norm, std, var
from chalkgrad.autograd.ops.steps import (
    abs,
    ceil,
    floor,
    floor_divide,
    remainder,
    round,
    sign,
    step,
)
from chalkgrad.autograd.ops.trigonometry import acos, asin, atan, atan2, cos, cosh, sin, sinh, tan
from chalkgrad.autograd.pytorch.aliases import (
    absolute,
    arccos,
    arcsin,
    arctan,
    arctan2,
    clamp_max,
    clamp_min,
    concat,
    concatenate,
    divide,
    empty,
    empty_like,
    eq,
    ge,
    gt,
    inverse,
    is_tensor,
    le,
    lt,
    mm,
    moveaxis,
    multiply,
    mv,
    ne,
    numel,
    pinverse,
    subtract,
    swapaxes,
    t,
)
from chalkgrad.autograd.pytorch.aliases import with_other_keywords as _with_other_keywords
from chalkgrad.autograd.pytorch.devices import device, set_default_device
from chalkgrad.autograd.pytorch.dtypes import (
    BoolTensor,
    ByteTensor,
    DoubleTensor,
    FloatTensor,
    IntTensor,
    LongTensor,
    Size,
    finfo,
    get_default_dtype,
    iinfo,
    int8,
    int16,
    int32,
    set_default_dtype,
    uint8,
)
from chalkgrad.autograd.pytorch.missing import explain_module as _explain_module
from chalkgrad.autograd.pytorch.settings import (
    accelerator,
    backends,
    cuda,
    inference_mode,
    mps,
    set_float32_matmul_precision,
    set_grad_enabled,
    set_num_threads,
    set_printoptions,
    use_deterministic_algorithms,
)
from chalkgrad.autograd.tensor import Tensor
from chalkgrad.autograd.tensors.constructors import (
    arange,
    as_tensor,
    eye,
    from_numpy,
    full,
    full_like,
    linspace,
    logspace,
    meshgrid,
    ones,
    ones_like,
    tensor,
    zeros,
    zeros_like,
)
from chalkgrad.autograd.tensors.extremes import max, min
from chalkgrad.autograd.tensors.generators import Generator, manual_seed
from chalkgrad.autograd.tensors.randomness import (
    bernoulli,
    multinomial,
    normal,
    rand,
    rand_like,
    randint,
    randn,
    randn_like,
    randperm,
)
from chalkgrad.autograd.transforms.derivatives import grad, hessian, jacobian, jvp, value_and_grad
from chalkgrad.autograd.value import Value
from chalkgrad.streams import spell_what_cannot_be_encoded as _spell_what_cannot_be_encoded
from chalkgrad.tracebacks import shorten_tracebacks as _shorten_tracebacks

if _TYPE_CHECKING:  # for editors; at run time these come from `_load`
    from chalkgrad import (
        datasets,
        distributions,
        features,
        linalg,
        nn,
        optim,
        plot,
        testing,
        utils,
        viz,
    )
    from chalkgrad.autograd.check import GradcheckError, GradcheckReport, gradcheck
    from chalkgrad.autograd.compiler import CompileError, compile
    from chalkgrad.nn.saving import load, save
    from chalkgrad.nn.training.loop import fit
    from chalkgrad.viz import Animation, Drawing, animate, draw, to_networkx
    from chalkgrad.viz.live.explore import explore
    from chalkgrad.viz.live.playground import playground
    from chalkgrad.viz.stepper import Stepper, formula, trace_table

__version__ = "0.2.0"

__all__ = [  # noqa: RUF022
    # Nodes
    "Value", "Tensor", "no_grad", "enable_grad", "is_grad_enabled",
    # Making tensors
    "tensor", "as_tensor", "from_numpy", "zeros", "ones", "full", "zeros_like", "ones_like",
    "full_like", "eye", "arange", "linspace", "meshgrid", "manual_seed", "rand", "randn",
    "rand_like", "randn_like", "randint", "randperm", "Generator",
    # Types
    "float", "float32", "double", "float64", "long", "int64", "bool",
    # Elementwise ops
    "add", "sub", "mul", "div", "pow", "neg", "exp", "expm1", "log", "log1p", "sqrt", "abs", "sign",
    "sin", "cos", "tan", "tanh", "sigmoid", "relu", "leaky_relu", "elu", "silu", "softplus", "step",
    "maximum", "minimum", "clip", "clamp", "where", "clone", "eq", "not_equal", "less",
    "less_equal", "greater", "greater_equal", "logical_and", "logical_or", "logical_not",
    "logical_xor", "isfinite", "isnan", "remainder", "floor_divide",
    "square", "log2", "log10", "floor", "round", "erf", "gelu",
    # Ops along an axis
    "sum", "mean", "prod", "max", "min", "amax", "amin", "argmax", "argmin", "any", "all", "var",
    "std", "norm", "logsumexp", "softmax", "log_softmax", "cumsum", "cumprod",
    # Products and shapes
    "matmul", "dot", "outer", "transpose", "permute", "reshape", "flatten", "ravel", "squeeze",
    "unsqueeze", "broadcast_to", "cat", "stack",
    # More ops, constructors and constants
    "logaddexp", "isclose", "isinf", "gather", "det", "argsort", "ceil", "acos", "asin", "atan",
    "atan2", "cosh", "sinh", "logspace", "bernoulli", "multinomial", "normal", "pi", "e", "inf",
    "nan",
    # Functions that are written from ops
    "allclose", "equal", "bincount", "histc", "histogram", "diag", "diagonal", "trace", "cdist",
    "cosine_similarity", "lerp", "nan_to_num", "reciprocal", "rsqrt", "index_select",
    "scatter", "scatter_add", "take_along_dim", "count_nonzero", "masked_fill", "nonzero", "tril",
    "triu", "bmm", "einsum", "flip", "movedim", "roll", "expand", "expand_as", "repeat",
    "repeat_interleave", "tile", "median", "sort", "topk", "unique", "chunk", "narrow", "split",
    "unbind", "column_stack", "hstack", "vstack", "index_add", "cov", "mode", "quantile", "linalg",
    # PyTorch's second names
    "absolute", "divide", "multiply", "subtract",
    "arccos", "arcsin", "arctan", "arctan2", "clamp_max", "clamp_min", "concat", "concatenate",
    "empty", "empty_like", "ge", "gt", "inverse", "is_tensor", "le", "lt", "mm", "moveaxis", "mv",
    "ne", "numel", "pinverse", "swapaxes", "t",
    # Derivatives
    "grad", "value_and_grad", "jacobian", "hessian", "jvp", "elementwise", "structural",
    "gradcheck", "GradcheckError", "GradcheckReport",
    # Training
    "nn", "optim", "datasets", "features", "fit", "save", "load", "compile", "CompileError",
    "utils", "distributions",
    # Showing
    "draw", "Drawing", "to_networkx", "plot", "Stepper", "formula", "trace_table", "viz",
    "animate", "Animation", "explore", "playground",
    # For PyTorch code
    "autograd", "device", "cuda", "mps", "accelerator", "backends", "inference_mode",
    "set_grad_enabled", "set_printoptions", "set_num_threads", "use_deterministic_algorithms",
    "get_default_dtype", "set_default_dtype", "Size", "int32", "int16", "int8",
    "uint8", "finfo", "iinfo", "testing", "set_default_device", "set_float32_matmul_precision",
    "FloatTensor", "DoubleTensor", "LongTensor", "IntTensor", "ByteTensor", "BoolTensor",
]  # fmt: skip

_spell_what_cannot_be_encoded()
_shorten_tracebacks()

# PyTorch's other names
float, double, long = float32, float64, int64
int = int64  # This is not in __all__, so that `from chalkgrad import *` leaves Python's int alone.
clamp = clip
globals().update(
    _with_other_keywords({name: x for name, x in globals().items() if name in __all__}, __name__)
)

# These load on first use, so that `import chalkgrad` costs little more than `import numpy`.
_MODULES = (
    "nn",
    "optim",
    "datasets",
    "features",
    "utils",
    "viz",
    "plot",
    "linalg",
    "distributions",
    "testing",
)
_HOMES = {
    "gradcheck": "chalkgrad.autograd.check",
    "GradcheckError": "chalkgrad.autograd.check",
    "GradcheckReport": "chalkgrad.autograd.check",
    "compile": "chalkgrad.autograd.compiler",
    "CompileError": "chalkgrad.autograd.compiler",
    "fit": "chalkgrad.nn.training.loop",
    "save": "chalkgrad.nn.saving",
    "load": "chalkgrad.nn.saving",
    "draw": "chalkgrad.viz",
    "Drawing": "chalkgrad.viz",
    "to_networkx": "chalkgrad.viz",
    "animate": "chalkgrad.viz",
    "Animation": "chalkgrad.viz",
    "playground": "chalkgrad.viz.live.playground",
    "explore": "chalkgrad.viz.live.explore",
    "Stepper": "chalkgrad.viz.stepper",
    "formula": "chalkgrad.viz.stepper",
    "trace_table": "chalkgrad.viz.stepper",
}


def _load(name: str) -> object:
    if name in _MODULES:
        found = _import_module(f"chalkgrad.{name}")
    elif name in _HOMES:
        found = getattr(_import_module(_HOMES[name]), name)
    else:
        return None
    globals()[name] = found
    return found


if not _TYPE_CHECKING:  # so that a type checker still catches a misspelt name
    _explain_module(__name__, "torch", _load)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
