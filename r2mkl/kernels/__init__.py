"""Base kernels, and their matrices in forms that fit in memory.

Start at `base`. `settings` and `widths` suit a kernel to the training rows, and `tiled` computes
one large matrix. `bank` lists many kernels, `terms` holds their matrices, and `learning` weighs
them. It may import `solvers`, `rows` and `core`.
"""
