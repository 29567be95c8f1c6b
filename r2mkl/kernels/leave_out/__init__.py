"""Kernel learning from leave-out error: kernel ridge regression, with a metric that is learnt.

Start at `objective`. It may import the files of `kernels`, and `solvers`, `rows` and `core`.
"""
