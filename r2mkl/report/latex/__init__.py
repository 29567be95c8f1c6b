"""Tables and captions for a paper, in type that is never shrunk.

Start at `floats`. `layout` cuts a table into blocks that fit a page, and `text` keeps users' text
as text. It may import the files of `report`.
"""
