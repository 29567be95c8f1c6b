"""Kernel learning with nothing to tune. Start at `estimators`, then `ensemble` and `members`.

A table goes through `cells` and `coding` to `training_data`. `importance` says what mattered.
"""
