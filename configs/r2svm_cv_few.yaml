name: r2svm_cv_few
description: The self-tuning R2SVM on CIFAR-10 with 25 training images of each class
extends: cifar10_few
classifiers:
  linear:
    C:
      by: n_codes
      50: {tune: [0.0003, 0.001, 0.003, 0.01]}
      1600: {tune: [0.00001, 0.00003, 0.0001, 0.0003]}
  r2svm: {n_layers: 10, C: 1}
  r2svm_cv: {}
claims:
  - {text: The self-tuning R2SVM is not behind the linear SVM, classifier: r2svm_cv, not_behind: [linear]}
