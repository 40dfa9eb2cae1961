"""Doubts that the rows are independent, each settled by experiment."""

from widemargin.validation.doubts.verdict import (
    Verdict,
    are_the_same_rows,
    settle,
    shared_with_training,
)

__all__ = ["Verdict", "are_the_same_rows", "settle", "shared_with_training"]
