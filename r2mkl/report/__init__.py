"""From stored results to tables, figures and a page.

Start at `build`, which writes the files. `analysis` computes what they say; `table`, `markup`,
`latex` and `page` lay that out, and `drawings` holds the figures. `index` lists many folders.
It may import the `results` and `config` of `experiment`, and `core`.
"""
