"""Columns that would mislead a model, whatever source they come from.

Start at `identifiers`, which finds `counters` and `subjects`. `codes` finds values such as -999,
`leaks` words the warnings, and `matrix` applies them to bare rows.
It may import `dataset`, `ranges` and `core`.
"""
