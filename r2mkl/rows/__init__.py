"""Row blocks: the one view that solvers have of data in memory, on disk, on a cluster or a GPU.

Start at `blocks`; `cutting` makes blocks of any input. It may import `core`.
"""
