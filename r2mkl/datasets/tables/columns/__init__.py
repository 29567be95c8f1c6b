"""From sheets of cells to a data set: a `schema` is inferred, and `recoding` applies it.

Start at `training`, which calls `roles`, `joining`, `labels`, `kinds` and `recoding` in turn.
It may import `sheets`, `screening`, the files of `tables` and `datasets`, and `core`.
"""
