"""Lab: find a wrong rule with gradcheck."""

import chalkgrad as cg
from chalkgrad import Value

# %% lab-op: Add an op of your own
# An op is a function and its derivative. Here is swish(x) = x·σ(x), with σ(x) as its derivative.
# Nothing complains, and the gradients look plausible. Are they right?
swish = cg.elementwise("swish", lambda x: x * cg.sigmoid(x), lambda x, out: cg.sigmoid(x))


def loss(w: Value, b: Value) -> Value:
    error: Value = swish(2 * w + b) - 2
    return error**2


w, b = Value(0.75), Value(-0.5)
L = loss(w, b)
L.backward()
cg.draw(L)

# %% lab-gradcheck: Measure the slope, and compare
# gradcheck nudges each input and watches the loss move. That needs no rule, so it is a fair
# witness. When the two disagree, it tests each op alone.
report = cg.gradcheck(loss, (w, b), raise_exception=False)
print(report)

# %% lab-slopes: The rule misses a term
# swish is a product, and the rule differentiates just one factor. A check at x = 0 alone would
# have passed.
x = cg.linspace(-6, 6, 241)
measured = (swish(x + 1e-5) - swish(x - 1e-5)) / 2e-5
claimed = cg.grad(lambda x: swish(x).sum())(x)
slopes = {"measured": (x, measured), "by the rule": (x, claimed)}
cg.plot.curves(slopes, dashed=["by the rule"], ylabel="slope of swish")

# %% lab-mended: Mend it with the product rule
# The missing term is x·σ(x)(1 − σ(x)). With the right rule, the gap shrinks with the step h until
# rounding takes over. With the wrong one, no step closes it.
before = cg.plot.gradcheck_error(loss, (w, b), title="Wrong rule")
swish = cg.elementwise(
    "swish",
    lambda x: x * cg.sigmoid(x),
    lambda x, out: cg.sigmoid(x) + out * (1 - cg.sigmoid(x)),
)
mended = cg.gradcheck(loss, (w, b))
print(f"gradcheck now says: {mended.status}.")
cg.plot.panels(before, cg.plot.gradcheck_error(loss, (w, b), title="Right rule"), share=True)
