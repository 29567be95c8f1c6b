"""Fitted objects as JSON and arrays, for model files and cache entries.

Start at `model_file`, then `codec`; `outside` holds other libraries' estimators. It may import
`datasets`, `models`, `features` and the layers below.
"""
