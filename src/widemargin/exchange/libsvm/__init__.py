"""LIBSVM's model files, and what its programs do."""
