"""Base kernels, and their matrices in forms that fit in memory.

Start at `base`; `terms` holds many kernels at once. It may import `solvers`, `rows` and `core`.
"""
