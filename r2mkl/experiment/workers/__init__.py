"""Where tasks run: in processes of this machine, or on a Dask cluster.

Start at `local`. Of the runner's folders it may import `tasks` and `cache`.
"""
