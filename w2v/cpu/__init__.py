"""Training and inference on the CPU: Numba twins of the kernels in `w2v.cuda`."""
