"""The scikit-learn classifiers and regressors.

`registry` lists them, and `linear` is the shortest. It may import `kernels` and the layers below
that, but not `features`.
"""
