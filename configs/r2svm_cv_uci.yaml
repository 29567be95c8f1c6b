name: r2svm_cv_uci
description: The self-tuning R2SVM on five UCI sets
extends: uci_ionosphere
classifiers:
  linear: {C: {tune: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]}}
  r2svm: {n_layers: 10, C: 1}
  r2svm_cv: {}
sweep:
  dataset:
    - {source: ionosphere, independent_rows: true}
    - {source: parkinsons, independent_rows: true}
    - {source: musk, independent_rows: true}
    - {source: sonar}
    - {source: wpbc, id_and_time: true}
claims:
  - {text: The self-tuning R2SVM is not behind the linear SVM, classifier: r2svm_cv, not_behind: [linear]}
