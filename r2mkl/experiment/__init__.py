"""The runner. A run goes through `config`, `plan`, `tasks` and `results`, in that order.

Start at `run`. `workers` carry the tasks out, and `cache` keeps what they give. It may import
`persistence` and the layers below.
"""
