"""Rows on a GPU, or any other device with float64, through the Python array API standard."""
