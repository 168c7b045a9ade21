"""Underfitting, overfitting and cross-validation.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import numpy as np

import chalkgrad as cg
from chalkgrad import Tensor, nn
from chalkgrad.nn import functional as F


# %% nine-points: Nine noisy points
# The dashed curve made the data, and noise moved each point up or down. A learner sees only the
# points.
def truth(x: Tensor) -> Tensor:
    return 1 + 0.6 * x - 1.5 * x**2


X, y = cg.datasets.curve(9, noise=0.2, function=truth, interval=(-1, 1), seed=18)
X_test, y_test = cg.datasets.curve(200, noise=0.2, function=truth, interval=(-1, 1), seed=100)
cg.plot.fit(None, X, y, truth=truth)


# %% three-fits: Too stiff, about right, too free
# A line can't bend to the points. Order 10 has more weights than there are points, so it passes
# through all nine, noise included, and pays for that between them.
def fitted(k: int, X: Tensor, y: Tensor) -> nn.Module:
    """The polynomial of order k with the least squared error."""
    theta = np.linalg.lstsq(cg.features.polynomial(X, k).data, y.data)[0]
    return nn.Sequential(cg.features.Polynomial(k), lambda Phi: Phi @ theta)


models = {k: fitted(k, X, y) for k in (1, 2, 10)}
train = {k: F.mse_loss(h(X), y).item() for k, h in models.items()}
test = {k: F.mse_loss(h(X_test), y_test).item() for k, h in models.items()}
titles = {k: f"$k = {k}$\ntrain {train[k]:.3f}, test {test[k]:.3f}" for k in models}
plots = [cg.plot.fit(h, X, y, truth=truth, title=titles[k]) for k, h in models.items()]
cg.plot.panels(*plots, share=True)


# %% cross-validation: Let held-out points choose k
# Training error only falls as k grows, so it can't choose. Hide each point in turn, fit the other
# eight, and score the prediction for the hidden one.
def held_out_error(k: int) -> float:
    folds = cg.features.k_fold(X, y, k=9, seed=0)
    errors = [F.mse_loss(fitted(k, *seen)(X_out), y_out).item() for seen, (X_out, y_out) in folds]
    return float(np.mean(errors))


orders = range(8)
training = [F.mse_loss(fitted(k, X, y)(X), y).item() for k in orders]
validation = [held_out_error(k) for k in orders]
best = min(orders, key=held_out_error)
print(f"Cross-validation chooses k = {best}, with an error of {validation[best]:.3f}.")
curves = {"training": (orders, training), "cross-validation": (orders, validation)}
cg.plot.curves(curves, markers=True, log=True, xlabel="order $k$", ylabel="mean squared error")
