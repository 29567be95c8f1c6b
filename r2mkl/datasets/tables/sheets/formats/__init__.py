"""One module for each family of file formats, with the functions `recognises` and `read`.

Start at `delimited`. It may import the files of `sheets` and `tables`, and `core`.
"""
