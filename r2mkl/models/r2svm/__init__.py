"""The Random Recursive SVM: as published, self-tuning, and fine-tuned.

Start at `classifier`. It may import the files of `models`, and the layers below.
"""
