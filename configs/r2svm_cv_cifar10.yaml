name: r2svm_cv_cifar10
description: The self-tuning R2SVM on CIFAR-10
extends: cifar10_50
classifiers:
  linear:
    C:
      by: n_codes
      50: {tune: [0.002, 0.007, 0.02, 0.07, 0.2, 0.7, 2]}
      1600: {tune: [0.0005, 0.001, 0.002, 0.004]}
  r2svm_cv: {}
sweep: {n_codes: [50, 1600]}
claims:
  - {text: The self-tuning R2SVM is not behind the linear SVM, classifier: r2svm_cv, not_behind: [linear]}
  - {text: With few features it beats the linear SVM, classifier: r2svm_cv, beats: [linear], where: {n_codes: 50}}
