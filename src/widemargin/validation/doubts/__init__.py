"""Doubts that the rows are independent, each settled by experiment."""

from widemargin.validation.doubts.overlap import (
    are_the_same_rows,
    lie_among_training,
    shared_with_training,
)
from widemargin.validation.doubts.verdict import Verdict, settle

__all__ = ["Verdict", "are_the_same_rows", "lie_among_training", "settle", "shared_with_training"]
