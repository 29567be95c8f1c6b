"""From sheets of cells to a data set: each column's role and kind, and the joining of files.

Start at `training`, which calls `roles`, `joining`, `labels`, `kinds` and `recoding` in turn.
It may import `sheets`, `screening`, the files of `tables` and `datasets`, and `core`.
"""
