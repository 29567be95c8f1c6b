"""The linear SVM solver, for many one-vs-all problems at once.

`problem` states the objective. Start at `solve`, which chooses between `conjugate_gradient` and
`coordinate_descent`. It may import the files of `solvers`, `rows` and `core`.
"""
