"""From sheets of cells to a data set: each column's role and kind, and the joining of files.

Start at `training`. It may import `sheets`, the files of `tables` and `datasets`, and `core`.
"""
