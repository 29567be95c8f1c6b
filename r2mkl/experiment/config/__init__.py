"""What a config can say, and how it is read, changed and checked.

Start at `schema`, then `loading`. `estimator_types` finds the class that a name stands for, and
`components` builds it. Of the runner's folders it may import `cache`.
"""
