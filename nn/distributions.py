"""Probability distributions, to sample from and to differentiate the log probability of.

>>> cg.distributions.Categorical(cg.tensor([1.0, 3.0])).log_prob(cg.tensor(1)).exp()
Tensor(0.75)
"""

from collections.abc import Sequence
from math import log, pi, prod

import numpy as np

from chalkgrad.autograd.functions.masks import where
from chalkgrad.autograd.node import Operand, Shape
from chalkgrad.autograd.ops.joining import stack
from chalkgrad.autograd.tensors.constructors import as_tensor
from chalkgrad.autograd.tensors.randomness import _require, rand, randn

__all__ = [
    "Bernoulli",
    "Categorical",
    "Distribution",
    "Multinomial",
    "Normal",
    "Uniform",
    "kl_divergence",
]


def _floats(*given: Operand) -> list[Operand]:
    """Tensors of one shape and one float type. A plain number takes the type of the others."""
    tensors: list[Operand] = [as_tensor(x) for x in given]
    typed = [t for t, x in zip(tensors, given, strict=True) if not isinstance(x, int | float)]
    dtype = np.result_type(*[t.dtype for t in typed], 1.0)
    shape = np.broadcast_shapes(*[t.shape for t in tensors])
    return [t.to(dtype) if t.shape == shape else t.to(dtype).expand(shape) for t in tensors]


def _log(probs: Operand) -> Operand:
    """ln p, which is −∞ at 0 with no warning and no gradient."""
    return where(probs > 0, where(probs > 0, probs, 1.0).log(), -np.inf)


class Distribution:
    """The base class. `batch_shape` is the shape of one sample."""

    batch_shape: Shape

    def sample(self, sample_shape: Sequence[int] = ()) -> Operand:
        """Draw samples, of shape (*sample_shape, *batch_shape), that carry no gradient."""
        return self.rsample(sample_shape).detach()

    def rsample(self, sample_shape: Sequence[int] = ()) -> Operand:
        """Draw samples as a function of the parameters and of noise, so that gradients flow."""
        raise NotImplementedError(
            f"samples of a {type(self).__name__} have no gradient. Use sample() and log_prob()"
        )


class Normal(Distribution):
    """The normal distribution with mean `loc` and standard deviation `scale`.

    Its density is exp(−(x − loc)² / (2 · scale²)) / (scale · √(2π)). The two arguments are
    broadcast together, and each entry is a distribution of its own.

    >>> cg.distributions.Normal(cg.zeros(3), 1.0).sample((5,)).shape
    (5, 3)
    """

    def __init__(self, loc: Operand, scale: Operand) -> None:
        self.loc, self.scale = self.mean, self.stddev = _floats(loc, scale)
        _require(self.scale > 0, "Normal needs a scale above 0. Pass it through exp or softplus")
        self.batch_shape = self.loc.shape

    @property
    def variance(self) -> Operand:
        """The square of `scale`."""
        return self.scale**2

    def rsample(self, sample_shape: Sequence[int] = ()) -> Operand:
        noise = randn((*sample_shape, *self.batch_shape), dtype=self.loc.dtype)
        return self.loc + self.scale * noise

    def log_prob(self, value: Operand) -> Operand:
        """The logarithm of the density at `value`."""
        return -(((value - self.loc) / self.scale) ** 2 + log(2 * pi)) / 2 - self.scale.log()

    def entropy(self) -> Operand:
        """The mean of −log_prob."""
        return (1 + log(2 * pi)) / 2 + self.scale.log()


class Uniform(Distribution):
    """The uniform distribution from `low` up to `high`, with the density 1 / (high − low)."""

    def __init__(self, low: Operand, high: Operand) -> None:
        self.low, self.high = _floats(low, high)
        _require(self.low < self.high, "Uniform needs low < high")
        self.batch_shape = self.low.shape

    def rsample(self, sample_shape: Sequence[int] = ()) -> Operand:
        noise = rand((*sample_shape, *self.batch_shape), dtype=self.low.dtype)
        return self.low + (self.high - self.low) * noise

    def log_prob(self, value: Operand) -> Operand:
        """The logarithm of the density at `value`."""
        return where((self.low <= value) & (self.high > value), -self.entropy(), -np.inf)

    def entropy(self) -> Operand:
        """The mean of −log_prob."""
        return (self.high - self.low).log()


class Categorical(Distribution):
    """A choice among the classes along the last axis. Give `probs` or `logits`, as (…, classes).

    `probs` are divided by their sum, and `logits` go through a softmax. A sample holds class
    labels, in the shape (…).
    """

    def __init__(self, probs: Operand = None, logits: Operand = None) -> None:
        if (probs is None) == (logits is None):
            raise ValueError("give probs or logits, and not both")
        if logits is None:
            (probs,) = _floats(probs)
            _require(probs >= 0, "probs can't be negative or nan. For scores, write logits=")
            self.probs = probs / probs.sum(-1, keepdim=True)
            self.logits = _log(self.probs)
        else:
            self.logits = _floats(logits)[0].log_softmax(-1)
            self.probs = self.logits.exp()
        self.batch_shape = self.probs.shape[:-1]

    def sample(self, sample_shape: Sequence[int] = ()) -> Operand:
        rows = self.probs.detach().reshape(-1, self.probs.shape[-1])
        drawn = rows.multinomial(prod(sample_shape), replacement=True)
        return drawn.T.reshape((*sample_shape, *self.batch_shape))

    def log_prob(self, value: Operand) -> Operand:
        """The logarithm of the probability of each class in `value`."""
        classes: Operand = as_tensor(value)
        shape = np.broadcast_shapes(classes.shape, self.batch_shape)
        logits = self.logits.expand((*shape, self.logits.shape[-1]))
        return logits.gather(-1, classes.long().expand(shape).unsqueeze(-1)).squeeze(-1)

    def entropy(self) -> Operand:
        """The mean of −log_prob."""
        return -(self.probs * where(self.probs > 0, self.logits, 0.0)).sum(-1)


class Bernoulli(Distribution):
    """1 with probability `probs`, or sigmoid(logits), and otherwise 0."""

    def __init__(self, probs: Operand = None, logits: Operand = None) -> None:
        if (probs is None) == (logits is None):
            raise ValueError("give probs or logits, and not both")
        (x,) = _floats(probs if logits is None else logits)
        if logits is None:
            _require((x >= 0) & (x <= 1), "probs run from 0 to 1. For scores, write logits=")
            self._choice = Categorical(stack([1 - x, x], -1))
        else:
            self._choice = Categorical(logits=stack([-x / 2, x / 2], -1))
        self.probs = self.mean = self._choice.probs[..., 1]
        self.batch_shape = x.shape

    def sample(self, sample_shape: Sequence[int] = ()) -> Operand:
        return self._choice.sample(sample_shape).to(self.probs.dtype)

    def log_prob(self, value: Operand) -> Operand:
        """The logarithm of the probability of each 0 or 1 in `value`."""
        value = as_tensor(value)
        _require((value == 0) | (value == 1), "a Bernoulli's values are 0 and 1")
        return self._choice.log_prob(value)

    def entropy(self) -> Operand:
        """The mean of −log_prob."""
        return self._choice.entropy()


class Multinomial(Distribution):
    """How often each class comes up in `total_count` draws from Categorical(probs, logits).

    A sample has the shape of `probs`. There is no `log_prob`.
    """

    def __init__(self, total_count: int = 1, probs: Operand = None, logits: Operand = None) -> None:
        self.total_count, self._choice = total_count, Categorical(probs, logits)
        self.probs, self.batch_shape = self._choice.probs, self._choice.batch_shape

    def sample(self, sample_shape: Sequence[int] = ()) -> Operand:
        drawn = self._choice.sample((self.total_count, *sample_shape))
        return (drawn.unsqueeze(-1) == np.arange(self.probs.shape[-1])).sum(0).to(self.probs.dtype)


def kl_divergence(p: Distribution, q: Distribution) -> Operand:
    """KL(p ‖ q), the mean of ln p(x) − ln q(x) for x drawn from p, in their batch shape.

    It takes two Normals, two Categoricals or two Bernoullis.
    """
    if isinstance(p, Normal) and isinstance(q, Normal):
        ratio = p.scale / q.scale
        return (ratio**2 + ((p.loc - q.loc) / q.scale) ** 2 - 1) / 2 - ratio.log()
    if isinstance(p, Bernoulli) and isinstance(q, Bernoulli):
        return kl_divergence(p._choice, q._choice)
    if isinstance(p, Categorical) and isinstance(q, Categorical):
        ours, theirs = (where(p.probs > 0, x.logits, 0.0) for x in (p, q))
        return (p.probs * (ours - theirs)).sum(-1)
    raise NotImplementedError(
        f"there is no formula here for a {type(p).__name__} and a {type(q).__name__}. Average"
        " p.log_prob(x) - q.log_prob(x) over samples x of p"
    )
