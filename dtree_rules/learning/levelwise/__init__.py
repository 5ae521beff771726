"""Growing on an engine: it adds up the bins of a level's nodes, and the kernels choose."""
