"""Models to and from scikit-learn's classes, and our classes in the place of its own."""
