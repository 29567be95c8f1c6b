name: cifar10_1600
description: CIFAR-10 with 1,600 codes
dataset: {source: cifar10}
pipeline:
  - patch_coding: {patch_size: 6, n_codes: 1600, alpha: 0.25, pooling: [2, 2]}
  - standardize
classifiers:
  linear:
    C: {tune: [0.0005, 0.001, 0.002, 0.004]}
  r2svm:
    beta: 0.1
    C: {tune: [0.00025, 0.0005, 0.001]}
    n_layers: {tune: 2..16}
evaluation: {validation_size: 0.2}
