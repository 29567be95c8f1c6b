"""One page that lists many results folders, and sets them beside the works that they reproduce.

Start at `page`. It may import the files of `report`, and what those may.
"""
