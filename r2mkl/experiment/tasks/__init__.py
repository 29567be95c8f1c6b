"""The units of work: pure functions of their fields, keyed by content.

Start at `base`. Of the runner's folders it may import `config` and `cache`.
"""
