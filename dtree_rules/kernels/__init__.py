"""The numba code: arrays in, arrays out. Only kernels mutate, and only arrays made for them."""
