"""Recorded speech with time-aligned labels.

Start at `corpus`. It may import the files of `datasets`, and the layers below.
"""
