"""Training the layers of a Random Recursive SVM, and fine-tuning the whole stack.

Start at `recursive`. It may import `linear_svm`, the files of `solvers`, `rows` and `core`.
"""
