"""One module for each family of file formats, whose readers turn a `Content` into a `Sheet`.

Start at `delimited`. It may import the files of `sheets` and `tables`, and `core`.
"""
