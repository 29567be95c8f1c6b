"""From a config to its jobs: the data, the splits, the pipeline and the tuning.

Start at `planner`. It loads the `data`, finds its `copies` and `partial_copies`, draws `splits`,
plans the `pipeline` and makes `jobs`, whose grid search is `tuning`. Of the runner's folders it may
import `results`, `workers`, `tasks`, `config` and `cache`.
"""
