"""Kernel learning in three independent parts: a family, a regulariser and an inner problem.

Start at `objective`, which joins them. It may import `kernels`, `solvers`, `rows` and `core`.
"""
