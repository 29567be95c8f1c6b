name: cifar10_layers
description: CIFAR-10 with 50 codes, accuracy against depth
dataset: {source: cifar10}
pipeline:
  - patch_coding: {patch_size: 6, n_codes: 50, alpha: 0.25, pooling: [2, 2]}
  - standardize
classifiers:                          # C is the one that validation chooses for r2svm in cifar10_50
  r2svm: {beta: 0.1, C: 0.02}
  concatenation: {type: r2svm, projection: concatenate, C: 0.02}
  deterministic: {type: r2svm, projection: deterministic, beta: 0.1, C: 0.02}
sweep: {n_layers: 1..60}
claims:
  - text: Random projections beat concatenation and deterministic projections
    classifier: r2svm
    beats: [concatenation, deterministic]
    where: {n_layers: [10, 30, 60]}
