"""One module for each file format, with the functions `recognises` and `read`.

Start at `delimited`. It may import the files of `sheets` and `tables`, and `core`.
"""
