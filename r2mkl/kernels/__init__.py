"""Base kernels, and their matrices in forms that fit in memory.

Start at `base`. `recipe` and `widths` suit a kernel to the training rows, `tiled` computes one
large matrix, and `bank` and `terms` hold many kernels at once. It may import `solvers`, `rows`
and `core`.
"""
