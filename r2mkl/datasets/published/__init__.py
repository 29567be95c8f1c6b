"""The published data sets, one file each, and their download.

Start at `catalogue`, then `uci`. It may import the other folders and files of `datasets`.
"""
