name: fairface_gender
description: Pixel selection for perceived gender on FairFace, a stand-in for FERET
dataset: {source: fairface}
pipeline:
  - thumbnail: {size: [21, 12], crop: [0.21, 0.05, 0.79, 0.9]}  # left, top, right, bottom
  - standardize_rows
  - standardize
classifiers:                          # all but baluja choose among four settings
  adaboost: {learner: svm, C: {tune: [1, 10]}, gamma: {tune: [0.1, 1]}}
  stumps: {type: adaboost, learner: stump, n_rounds: {tune: [30, 100, 300, 1000]}}
  baluja: {after: thumbnail, grey_range: 255}  # raw grey levels, and every pair in every round
  l1_logreg: {C: {tune: [0.03, 0.1, 0.3, 1]}}
  lp_svm: {C: {tune: [0.03, 0.1, 0.3, 1]}}
  sparse_svm: {C: {tune: [0.1, 0.3, 1, 3]}}
  bahsic: {C: {tune: [1, 3]}, width: {tune: [1, 0.5]}}
  mkl: {gamma: auto, sigma: 1, C: {tune: [0.1, 0.2]}, widths: {tune: [4, 1]}}
  gmkl: {gamma: auto, C: {tune: [1, 0.5]}, sigma: {tune: [200, 100]}}
  uniform_mkl: {C: {tune: [3, 10]}, width: {tune: [2, 8]}}
  uniform_gmkl: {C: {tune: [1, 3]}, width: {tune: [0.5, 1]}}  # the RBF SVM on all pixels
evaluation: {repeats: 3, test_size: 0.4, validation_folds: 3, tune_each_point: false}
sweep: {max_features: [10, 20, 30, 50, 80, 100, 150, 252, null]}  # null: the method chooses
figures: [weight_maps]
