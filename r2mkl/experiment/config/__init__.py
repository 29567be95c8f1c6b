"""What a config can say, and how it is read, changed and checked.

Start at `schema`, then `loading`. Of the runner's folders it may import `cache`.
"""
