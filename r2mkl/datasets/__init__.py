"""Data sources: from published sets and a user's files to a `Dataset`.

Start at `dataset`; `registry` lists the sources. It may import `features` and the layers below.
"""
