"""Fixed features, and the splits with which to choose among them."""

from chalkgrad.nn.features.feature_map import FeatureMap
from chalkgrad.nn.features.polynomials import (
    Polynomial,
    polynomial,
    polynomial_count,
    polynomial_names,
)
from chalkgrad.nn.features.splits import cross_validate, k_fold, split

__all__ = [
    "FeatureMap",
    "Polynomial",
    "cross_validate",
    "k_fold",
    "polynomial",
    "polynomial_count",
    "polynomial_names",
    "split",
]
