name: rbf_widths
description: The width of an RBF kernel decides the boundary
dataset: {source: moons, n_rows: 200}
pipeline: [standardize]
classifiers:
  rbf: {C: 10}
sweep: {gamma: [0.001, 1, 1000]}
figures: [boundaries]
