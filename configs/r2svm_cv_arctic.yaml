name: r2svm_cv_arctic
description: The self-tuning R2SVM on one speaker of CMU ARCTIC
extends: arctic
classifiers:
  linear: {C: {tune: [0.0002, 0.0005, 0.0012]}, tol: 0.01}
  r2svm_cv: {}
claims:
  - {text: The self-tuning R2SVM is not behind the linear SVM, classifier: r2svm_cv, not_behind: [linear]}
