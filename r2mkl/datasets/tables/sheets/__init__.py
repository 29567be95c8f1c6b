"""From the bytes of a file to a sheet of cells, before any column has a role.

Start at `reading`. It may import the files of `tables`, and `core`.
"""
