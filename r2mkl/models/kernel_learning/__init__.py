"""Multiple kernel learning: estimators that learn their kernel along with their SVM.

Start at `gmkl`, which joins `learner` (the kernels and the descent) with `inner_svms` (the
classification or regression inside). It may import `kernel_svm`, the files of `models`, and the
layers below.
"""
