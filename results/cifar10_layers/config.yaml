# Written by r2mkl, beside the results of this config.
version: 1
name: cifar10_layers
description: CIFAR-10 with 50 codes, accuracy against depth
dataset: {source: cifar10}
pipeline:
- patch_coding:
    patch_size: 6
    n_codes: 50
    alpha: 0.25
    pooling: [2, 2]
- standardize: {}
classifiers:
  r2svm: {beta: 0.1, C: 0.02}
  concatenation: {type: r2svm, projection: concatenate, C: 0.02}
  deterministic: {type: r2svm, projection: deterministic, beta: 0.1, C: 0.02}
evaluation: {repeats: 1, seed: 0, test_size: null, folds: null, groups: null, sample: null,
  train_per_class: null, validation_folds: null, validation_size: null, tune_each_point: true}
memory_gb: null
sweep: {n_layers: 1..60}
figures: []
claims:
- text: Random projections beat concatenation and deterministic projections
  classifier: r2svm
  beats: [concatenation, deterministic]
  sd_under: null
  where:
    n_layers: [10, 30, 60]
  check_names: false
