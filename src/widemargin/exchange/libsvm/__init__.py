"""LIBSVM's files, and what its programs do.

Scripts start those programs hundreds of times, so they need the engine alone. Only `reader` and
`writer`, which convert a `LibsvmModel` to and from our estimators, import scikit-learn.
"""
