"""The numba kernels that any kind shares: ends to spans (`staging`), and spans to distances (`overlaps`)."""
