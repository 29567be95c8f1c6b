# Needs your own copy of TIMIT under $R2MKL_DATA/timit. Settings are chosen on its 50 development
# speakers. Look at --dry-run first.
name: timit_2000
description: TIMIT phone states with 2,000 codes
dataset: {source: timit, states: viterbi}
pipeline:
  - mfcc: {context: 11}
  - threshold_coding: {n_codes: 2000, alpha: 0.25, zca_epsilon: 1, max_rows: 400000}
  - standardize
classifiers:
  linear: {C: {tune: [0.0001, 0.0004, 0.0016]}, tol: 0.001}
  r2svm: {beta: 0.1, C: {tune: [0.002, 0.008]}, n_layers: {tune: 2..15}, tol: 0.001}
  dcn: {after: mfcc, n_hidden: 1000, ridge: 15, weight_decay: auto, n_steps: 30, n_layers: {tune: 1..4}}
  dcn_finetuned:
    {type: dcn, tuning: joint, after: mfcc, n_hidden: 1000, ridge: 15, weight_decay: auto, n_steps: 30, n_layers: {tune: 1..4}}
memory_gb: 20
claims:
  - {text: R2SVM beats the linear SVM and the DCN, classifier: r2svm, beats: [linear, dcn]}
