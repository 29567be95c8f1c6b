"""The units of work: pure functions of their fields, keyed by content.

Start at `base`. `encode` makes features, and `train` validates and predicts; every fit goes through
`training_data`. Of the runner's folders it may import `config` and `cache`.
"""
