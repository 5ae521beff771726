"""What a model is. Plain attrs classes and pure functions, with no NumPy or numba."""
