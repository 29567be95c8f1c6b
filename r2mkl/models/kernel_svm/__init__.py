"""The exact kernel SVM, for classification and regression, within a memory budget.

Start at `classifier` or `regressor`, which share `base`. `one_vs_one` and `one_matrix` train the
SVMs as `memory_plan` allows, `prediction` applies them, and `coupling` gives probabilities. It may
import the files of `models`, and the layers below.
"""
