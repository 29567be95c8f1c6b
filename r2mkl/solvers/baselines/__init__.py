"""The solvers of the feature selectors that kernel learning is compared with.

Start at `sparse_svm`, `l1_logistic`, `boosting` or `hsic`. It may import `core`.
"""
