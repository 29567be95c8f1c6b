name: cifar10_50
description: CIFAR-10 with 50 codes
dataset: {source: cifar10}
pipeline:
  - patch_coding: {patch_size: 6, n_codes: 50, alpha: 0.25, pooling: [2, 2]}
  - standardize
classifiers:
  linear:
    C: {tune: [0.002, 0.007, 0.02, 0.07, 0.2, 0.7, 2]}
  r2svm:
    beta: 0.1
    C: {tune: [0.007, 0.02, 0.07, 0.2]}
    n_layers: {tune: 2..60}
evaluation: {validation_size: 0.2}
