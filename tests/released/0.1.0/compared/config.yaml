# Written by r2mkl, beside the results of this config.
version: 1
name: compare
description: Methods compared on study.csv
dataset: {target: classes, source: table, path: ../study.csv, label: label, id: id}
pipeline:
- one_hot: {}
- impute: {}
- standardize: {}
classifiers:
  majority: {type: majority}
  linear:
    type: linear
    C:
      tune: [0.3, 0.03, 3.0]
    class_weight: balanced
  mkl:
    type: mkl
    C:
      tune: [1, 0.3, 10]
    sigma: 1
    class_weight: balanced
    share_weights: true
    normalize: true
evaluation:
  repeats: 1
  seed: 0
  test_size: null
  folds: 3
  groups: null
  sample: null
  train_per_class: null
  validation_folds: 3
  validation_size: null
  tune_each_point: true
  metrics: [balanced_accuracy, accuracy, auc, f1]
  permutations: null
memory_gb: null
device: null
shard: null
sweep: {}
figures: [kernel_weights, confusion]
claims: []
comparison: true
