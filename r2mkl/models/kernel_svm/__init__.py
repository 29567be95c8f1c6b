"""The exact kernel SVM, within a memory budget.

Start at `classifier`. It may import the files of `models`, and the layers below.
"""
