name: uci_ionosphere
description: Feature selection on Ionosphere
dataset: {source: ionosphere, independent_rows: true}
pipeline: [standardize]
classifiers:                          # every method chooses among four settings
  adaboost: {learner: svm, C: {tune: [1, 10]}, gamma: {tune: [0.1, 1]}}
  stumps: {type: adaboost, learner: stump, n_rounds: {tune: [10, 30, 100, 300]}}
  l1_logreg: {C: {tune: [0.1, 0.3, 1, 3]}}
  lp_svm: {C: {tune: [0.1, 0.3, 1, 3]}}
  sparse_svm: {C: {tune: [0.3, 1, 3, 10]}}
  bahsic: {C: {tune: [1, 10]}, width: {tune: [1, 0.5]}}
  mkl: {gamma: auto, sigma: 1, C: {tune: [0.1, 0.3, 1, 3]}}
  gmkl: {gamma: auto, C: {tune: [3, 1]}, sigma: {tune: [3, 30]}}
  uniform_mkl: {C: {tune: [3, 30]}, width: {tune: [0.5, 2]}}
  uniform_gmkl: {C: {tune: [1, 10]}, width: {tune: [0.5, 1]}}
evaluation: {repeats: 20, test_size: 0.3, validation_folds: 3, tune_each_point: false}
sweep: {max_features: [5, 10, 15, 20, 25, 30, 34, null]}  # null: the method chooses
