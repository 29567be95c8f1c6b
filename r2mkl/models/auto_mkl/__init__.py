"""Kernel learning with nothing to tune: an ensemble of `members`, learnt from leave-out error.

Start at `estimators`. A table goes through `cells` and `column_coder` to `coded_rows`. It may
import the files of `models`, and the layers below.
"""
