"""Finished tasks on disk, and the keys that say when they still hold.

Start at `keys`, then `store`. It imports nothing else of the runner.
"""
