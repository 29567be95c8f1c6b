name: quickstart
description: Handwritten digits, linear SVM against R2SVM
dataset: {source: digits}             # 1,797 images of 8 x 8 that come with scikit-learn
pipeline:
  - standardize
classifiers:
  linear:
    C: {tune: [0.01, 0.03, 0.1, 0.3]} # chosen on validation rows
  r2svm:
    C: {tune: [0.03, 0.1]}
    n_layers: {tune: 2..8}
    min_width: 512                    # 64 pixels make a narrow layer, so repeat them
evaluation: {repeats: 5, test_size: 0.3, validation_size: 0.25}
