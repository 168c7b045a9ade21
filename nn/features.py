"""Fixed features, and the splits with which to choose among them."""

from chalkgrad.nn.feature_map import FeatureMap
from chalkgrad.nn.polynomial import Polynomial, polynomial, polynomial_count, polynomial_names
from chalkgrad.nn.splits import cross_validate, k_fold, split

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
