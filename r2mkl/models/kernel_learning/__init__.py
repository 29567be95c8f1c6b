"""Multiple kernel learning: estimators that learn their kernel along with their SVM.

Start at `learner`. It may import `kernel_svm`, the files of `models`, and the layers below.
"""
