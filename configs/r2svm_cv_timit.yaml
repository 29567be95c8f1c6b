name: r2svm_cv_timit
description: The self-tuning R2SVM on held-out speakers in a sample of TIMIT
extends: timit_sample
classifiers:
  linear: {C: {tune: [0.00003, 0.0001, 0.0003, 0.001]}, tol: 0.01}
  r2svm_cv: {}
claims:
  - {text: The self-tuning R2SVM is not behind the linear SVM, classifier: r2svm_cv, not_behind: [linear]}
