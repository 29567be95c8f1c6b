"""Kernel learning in three independent parts: a family, a regulariser and an inner problem.

Start at `objective`, which joins them, and then `weighting`, which chooses the weights. The
`nystrom` files do both for a low-rank kernel. It may import `terms`, the files of `kernels`, and
the layers below.
"""
