"""The feature selectors and simple predictors that other methods are compared with.

Start at `base`. It may import `kernel_svm`, the files of `models`, and the layers below.
"""
