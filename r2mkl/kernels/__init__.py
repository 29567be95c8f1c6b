"""Base kernels, and their matrices in forms that fit in memory.

Start at `base`. `settings` and `widths` suit a kernel to the training rows, and `tiled` computes
one large matrix. `bank` lists many kernels, `terms` holds their matrices, and `learning` weighs
them for an SVM. `leave_out` learns a kernel from held-out error, for AutoMKL. It may import
`solvers`, `rows` and `core`.
"""
