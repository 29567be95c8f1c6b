"""Numerical methods: arrays or row blocks in, a result record out.

A method of several files has a folder, such as `linear_svm`, where to start. Beside those are the
methods of one file, optimisers and linear algebra. It may import `rows` and `core`.
"""
