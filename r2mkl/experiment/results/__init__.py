"""A run's stored results, which are all that a report reads.

Start at `files`. Of the runner's folders it may import `config` and `cache`.
"""
