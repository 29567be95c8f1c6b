"""A user's tables: `sheets` reads cells, `columns` makes a data set, `new_rows` feeds a model.

Start at `load`. It may import the files of `datasets`, and the layers below.
"""
