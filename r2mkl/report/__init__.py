"""From stored results to tables, figures and a page.

Start at `build`. It may import the `results` and `config` of `experiment`, and `core`.
"""
