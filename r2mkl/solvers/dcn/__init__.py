"""Training a Deep Convex Network, one module at a time.

Start at `stack`. It may import the files of `solvers`, `rows` and `core`.
"""
