"""Fitted objects as JSON and arrays, for model files and cache entries.

Start at `model_file`. It may import `datasets`, `models`, `features` and the layers below.
"""
