"""The dual solver of the kernel SVM.

Start at `smo`, whose inner loop is `pair_steps`. The others apply it where the kernel matrix is not
held whole. It may import `core`.
"""
