"""From new files or frames to exactly the columns that a model was trained on.

Start at `reading`. It may import `columns`, and whatever that may.
"""
