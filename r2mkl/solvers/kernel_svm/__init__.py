"""The dual solver of the kernel SVM.

Start at `smo`; the others apply it where the kernel matrix is not held whole. It may import `core`.
"""
