"""Transformers from images to feature rows.

Start at `base`, then `patches`. It may import the files of `features`, and the layers below.
"""
