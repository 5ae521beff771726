"""Trees in arrays, as the kernels make and use them, and the ways to and from nodes."""
