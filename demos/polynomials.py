"""Polynomial bases, and how fast they grow.

After Shen Shen, "Features and Neural Networks I", MIT 6.390.
"""

import chalkgrad as cg


# %% polynomial-bases: A recipe for features: multiply the inputs together
# The basis of order k in d inputs has each product of at most k of them. Choosing d and k leaves
# nothing to invent.
def basis(d: int, k: int) -> list[str]:
    return [f"${name}$" for name in cg.features.polynomial_names(d, k, latex=True)]


phi = cg.features.polynomial([[2, 3]], degree=3)[0]
print(f"For k = 3, the point (2, 3) has {len(phi)} features: {phi.long().tolist()}.")
cg.plot.table(
    [[k, basis(1, k), basis(2, k)] for k in range(4)], header=["$k$", "$d = 1$", "$d = 2$"]
)

# %% polynomial-counts: The recipe does not scale
# There are (d + k)! / (d! k!) features. With as many inputs as a 28 × 28 picture has pixels, even
# a low order is out of reach.
orders = [1, 2, 3, 4]
counts = {d: [cg.features.polynomial_count(d, k) for k in orders] for d in (1, 2, 10, 100, 784)}
rows = [[d, *row] for d, row in counts.items()]
cg.plot.table(rows, header=["$d$", *(f"$k = {k}$" for k in orders)])
