"""Row blocks: the one view that solvers have of dense, sparse, lazy or distributed rows.

Start at `blocks`; `cutting` makes blocks of any input. It may import `core`.
"""
