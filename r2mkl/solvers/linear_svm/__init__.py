"""The linear SVM solver, for many one-vs-all problems at once.

Start at `conjugate_gradient`. It may import the files of `solvers`, `rows` and `core`.
"""
