name: r2svm_cv_digits
description: The self-tuning R2SVM on two sets of handwritten digits
extends: r2svm_cv_uci
evaluation: {repeats: 5, test_size: 0.3, validation_folds: 5}
sweep: {dataset: [{source: digits}, {source: mfeat, independent_rows: true}]}
