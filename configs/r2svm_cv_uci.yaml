name: r2svm_cv_uci
description: The self-tuning R2SVM on five UCI sets
extends: uci_ionosphere
classifiers:
  linear: {C: {tune: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]}}
  r2svm: {}
  r2svm_cv: {}
sweep:
  dataset: [{source: ionosphere}, {source: parkinsons}, {source: musk}, {source: sonar}, {source: wpbc}]
claims:
  - {text: The self-tuning R2SVM is not behind the linear SVM, classifier: r2svm_cv, not_behind: [linear]}
