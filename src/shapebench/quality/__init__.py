"""Measures of a set of corresponded landmarks that need no truth. Lower is better in all of them."""

from .classical import Curve, compactness, generalisation, specificity
from .objectives import DescriptionLength, description_length, determinant, thodberg_length

__all__ = [
    "Curve",
    "DescriptionLength",
    "compactness",
    "description_length",
    "determinant",
    "generalisation",
    "specificity",
    "thodberg_length",
]
