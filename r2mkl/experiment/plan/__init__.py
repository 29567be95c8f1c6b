"""From a config to its jobs: the data, the splits, the pipeline and the tuning.

Start at `planner`. Of the runner's folders it may import `results`, `workers`, `tasks`, `config`
and `cache`.
"""
