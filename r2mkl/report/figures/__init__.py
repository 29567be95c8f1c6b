"""One file for each figure that a config can name, and the style that they share.

Start at `plot`, then `confusion`. It may import the files of `report`, and what those may.
"""
