name: sonar_surface
description: The GMKL objective over two Sonar weights, and the optimisers' paths
dataset: {source: sonar, name: sonar_two_bands}
pipeline: [standardize]
classifiers:
  gmkl:
    column_groups: {band 11: [10], band 36: [35]}
    gamma: auto
    C: 1
    sigma: 3
    initial_weights: [0.2, 3]
sweep: {solver: [armijo, spg]}
figures: [objective_surface]
