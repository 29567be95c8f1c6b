"""The `r2mkl` command: argument parsing and terminal display.

Start at `main`. It may import every layer, and does so only when a command runs.
"""
