"""Numerical methods: arrays or row blocks in, a result record out.

Each method has a folder, and the files beside them are optimisers and linear algebra. Start at
`linear_svm`. It may import `rows` and `core`.
"""
