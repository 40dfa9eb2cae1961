"""Doubts that the rows are independent, each settled by experiment."""

from widemargin.validation.doubts.verdict import Verdict, settle, shared_with_training

__all__ = ["Verdict", "settle", "shared_with_training"]
