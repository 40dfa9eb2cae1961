"""Models to and from files: our own, LIBSVM's and ONNX's; and to and from scikit-learn."""
