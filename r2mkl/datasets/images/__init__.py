"""A user's images, from a folder for each class or from a list.

Start at `folder`. It may import `tables`, the files of `datasets`, and the layers below.
"""
