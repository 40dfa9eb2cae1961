"""LIBSVM's files, and what its programs do.

Scripts start those programs hundreds of times, so they work on a `Machine`, with the engine alone.
Only `reader` and `writer`, which convert it to and from our estimators, import scikit-learn.
"""
