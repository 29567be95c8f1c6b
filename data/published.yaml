# The figures that the original authors report, in per cent. `where` names a row of their table.
version: 1
tables:
  - source: Vinyals, Jia, Deng and Darrell 2012, Table 1
    dataset: cifar10
    rows:
      - where: {n_codes: 50}
        accuracy: {linear: 64.7, rbf: 74.4, r2svm: 69.3, dcn: 67.2}
      - where: {n_codes: 1600}
        accuracy: {linear: 79.5, rbf: 79.0, r2svm: 79.7, dcn: 78.1}
  - source: Vinyals, Jia, Deng and Darrell 2012, Table 2
    dataset: cifar10
    rows:
      - where: {n_codes: 50, train_per_class: 25}
        accuracy: {linear: 41.3, rbf: 42.2, r2svm: 42.8, dcn: 40.7}
      - where: {n_codes: 1600, train_per_class: 25}
        accuracy: {linear: 44.1, rbf: 41.6, r2svm: 45.1, dcn: 42.7}
