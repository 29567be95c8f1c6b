"""Transformers from recorded speech to feature rows.

Start at `mfcc`. It may import the files of `features`, and the layers below.
"""
