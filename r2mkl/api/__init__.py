"""The runner as Python calls it: `run` and `compare`, and the steps that the commands share.

Start at `functions`. It may import every layer but `cli`.
"""
