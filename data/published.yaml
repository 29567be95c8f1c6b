# What the two works show, and the figures that their authors report.
#
# An exhibit is one table or figure. `configs` reproduce it, if they ran on one of its `datasets`,
# and `figure` names the picture of ours that matches it. If it is a curve that the work gives no
# numbers for, `has_numbers: false` keeps those of the work's tables out of it. `needs` says what
# keeps us from running it, and `stand_ins` are the configs that we run in its place.
#
# A table's `source` is its work's `cited_as` and its exhibit's `name`. Its figures are in per cent,
# and `where` names their row. `quoted` has those with no row of ours; they become a note under ours.
version: 1
works:
  - cited_as: Vinyals, Jia, Deng and Darrell 2012
    reference: Vinyals, Jia, Deng and Darrell, “Learning with Recursive Perceptual Representations”, NIPS 2012
    others: Figures 1 and 2 are diagrams.
    exhibits:
      - {name: Figure 3, shows: the boundary layer by layer, configs: [synthetic], datasets: [moons, spirals], figure: boundaries}
      - {name: Figure 4a, shows: accuracy against depth, configs: [cifar10_layers], datasets: [cifar10], figure: accuracy, has_numbers: false}
      - {name: Figure 4b, shows: accuracy against codebook size, configs: [cifar10_codebook], datasets: [cifar10], figure: accuracy}
      - {name: Table 1, shows: CIFAR-10, configs: [cifar10_table1], datasets: [cifar10]}
      - {name: Table 2, shows: CIFAR-10 from 25 images a class, configs: [cifar10_few], datasets: [cifar10]}
      - name: Table 3
        shows: phone states of TIMIT
        configs: [timit_2000, timit_8000]
        datasets: [timit]
        needs: the TIMIT corpus, which is licensed
        stand_ins: [timit_sample, arctic]
  - cited_as: Rakesh Babu, thesis slides on generalised MKL
    reference: "Rakesh Babu, “Learning Non-Linear Kernel Combinations Subject to General Regularization: Theory and Applications”, thesis slides, IIIT Hyderabad"
    others: The slides' other pictures are diagrams and sample images.
    exhibits:
      - {name: the three RBF widths, shows: their boundaries, configs: [rbf_widths], datasets: [moons], figure: boundaries}
      - {name: the toy example, shows: a sum of kernels against a product, configs: [sum_or_product], datasets: [xor], figure: boundaries}
      - {name: the picture of T, shows: the objective on Sonar, configs: [sonar_surface], datasets: [sonar_two_bands], figure: objective_surface}
      - {name: the Ionosphere table, shows: feature selection, configs: [uci_ionosphere], datasets: [ionosphere]}
      - {name: the Parkinsons table, shows: feature selection, configs: [uci_parkinsons], datasets: [parkinsons]}
      - {name: the Musk table, shows: feature selection, configs: [uci_musk], datasets: [musk]}
      - {name: the Sonar table, shows: feature selection, configs: [uci_sonar], datasets: [sonar]}
      - {name: the Wpbc table, shows: feature selection, configs: [uci_wpbc], datasets: [wpbc]}
      - name: the FERET table
        shows: pixel selection for gender
        configs: [feret_gender]
        datasets: [feret]
        needs: the FERET faces, which are licensed
        stand_ins: [fairface_gender]
      - name: the Caltech-101 pairs
        shows: discriminative parts
        configs: [caltech101_parts]
        datasets: [Faces_easy vs windsor_chair, car_side vs Leopards, minaret vs Motorbikes]
        figure: class_weight_maps
      - {name: the table of English characters, shows: six descriptors and their combination, configs: [chars74k], datasets: [chars74k]}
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
  - source: Vinyals, Jia, Deng and Darrell 2012, Table 3
    dataset: timit
    rows:
      - where: {n_codes: 2000}
        accuracy: {linear: 50.1, r2svm: 53.5}
      - where: {n_codes: 8000}
        accuracy: {linear: 53.5, r2svm: 55.1}
      - where: {}
        accuracy: {dcn: 48.5, dcn_finetuned: 54.3}
  - source: Rakesh Babu, thesis slides on generalised MKL, the table of English characters
    dataset: chars74k
    quoted: {commercial OCR: 30.77}
    rows:
      - where: {}
        accuracy: {geometric_blur: 52.58, shape_context: 35.48, sift: 21.4, patches: 21.29, spin: 13.66, mr8: 11.18, mkl: 55.26}
  - source: Rakesh Babu, thesis slides on generalised MKL, the Ionosphere table
    dataset: ionosphere
    rows:
      - where: {max_features: 5}
        accuracy: {adaboost: 75.2, l1_logreg: 84.0, lp_svm: 86.7, sparse_svm: 87.0, bahsic: 87.1, mkl: 85.1, gmkl: 90.9}
        sd: {adaboost: 6.9, l1_logreg: 6.0, lp_svm: 3.1, sparse_svm: 3.1, bahsic: 3.6, mkl: 3.2, gmkl: 1.9}
      - where: {max_features: 10}
        accuracy: {l1_logreg: 87.6, lp_svm: 90.6, sparse_svm: 90.2, bahsic: 90.2, mkl: 87.8, gmkl: 93.7}
        sd: {l1_logreg: 2.2, lp_svm: 3.4, sparse_svm: 3.5, bahsic: 2.6, mkl: 2.4, gmkl: 2.1}
      - where: {max_features: 15}
        accuracy: {l1_logreg: 89.1, lp_svm: 93.0, sparse_svm: 91.9, bahsic: 92.6, mkl: 87.7, gmkl: 94.1}
        sd: {l1_logreg: 1.9, lp_svm: 2.1, sparse_svm: 2.0, bahsic: 3.0, mkl: 2.2, gmkl: 2.1}
      - where: {max_features: 20}
        accuracy: {l1_logreg: 89.2, lp_svm: 92.8, sparse_svm: 92.4, bahsic: 93.4, mkl: 87.8}
        sd: {l1_logreg: 1.8, lp_svm: 3.0, sparse_svm: 2.5, bahsic: 2.6, mkl: 2.8}
      - where: {max_features: 25}
        accuracy: {l1_logreg: 89.1, lp_svm: 92.6, sparse_svm: 92.4, bahsic: 94.0, mkl: 87.9}
        sd: {l1_logreg: 1.9, lp_svm: 2.7, sparse_svm: 2.7, bahsic: 2.2, mkl: 2.7}
      - where: {max_features: 30}
        accuracy: {lp_svm: 92.6, sparse_svm: 92.9, bahsic: 94.3}
        sd: {sparse_svm: 2.5, bahsic: 1.9}
      - where: {max_features: 34}
        accuracy: {lp_svm: 92.6, sparse_svm: 92.9, bahsic: 94.6}
        sd: {sparse_svm: 2.5, bahsic: 2.0}
      - where: {}
        accuracy: {adaboost: 75.1, l1_logreg: 89.2, lp_svm: 92.6, sparse_svm: 92.9, mkl: 88.1, gmkl: 94.4, uniform_mkl: 89.9, uniform_gmkl: 93.6}
        sd: {uniform_mkl: 2.5, uniform_gmkl: 2.0}
        n_selected: {adaboost: 9.8, l1_logreg: 25.2, lp_svm: 34.0, sparse_svm: 34.0, mkl: 29.3, gmkl: 16.9}
  - source: Rakesh Babu, thesis slides on generalised MKL, the Parkinsons table
    dataset: parkinsons
    rows:
      - where: {max_features: 3}
        accuracy: {adaboost: 79.4, l1_logreg: 81.7, lp_svm: 76.4, sparse_svm: 76.1, bahsic: 85.2, mkl: 83.7, gmkl: 86.3}
        sd: {adaboost: 6.5, l1_logreg: 2.7, lp_svm: 4.5, sparse_svm: 5.8, bahsic: 4.5, mkl: 4.4, gmkl: 4.1}
      - where: {max_features: 7}
        accuracy: {l1_logreg: 82.6, lp_svm: 86.2, sparse_svm: 86.1, bahsic: 88.5, mkl: 84.7, gmkl: 92.6}
        sd: {l1_logreg: 3.3, lp_svm: 2.7, sparse_svm: 4.0, bahsic: 3.6, mkl: 5.2, gmkl: 2.9}
      - where: {max_features: 11}
        accuracy: {l1_logreg: 83.5, lp_svm: 86.0, sparse_svm: 86.1, bahsic: 89.4, mkl: 86.3}
        sd: {l1_logreg: 2.8, lp_svm: 3.5, sparse_svm: 3.1, bahsic: 3.6, mkl: 4.3}
      - where: {max_features: 15}
        accuracy: {lp_svm: 87.0, sparse_svm: 86.3, bahsic: 89.9}
        sd: {lp_svm: 3.3, sparse_svm: 3.1, bahsic: 3.5}
      - where: {max_features: 22}
        accuracy: {lp_svm: 87.2, sparse_svm: 87.2, bahsic: 91.0}
        sd: {lp_svm: 3.2, sparse_svm: 3.0, bahsic: 3.5}
      - where: {}
        accuracy: {adaboost: 80.2, l1_logreg: 83.6, lp_svm: 87.2, mkl: 88.3, gmkl: 92.7, uniform_mkl: 87.3, uniform_gmkl: 91.0}
        sd: {uniform_mkl: 3.9, uniform_gmkl: 3.5}
        n_selected: {adaboost: 5.2, l1_logreg: 11.1, lp_svm: 22.0, mkl: 14.6, gmkl: 9.0}
  - source: Rakesh Babu, thesis slides on generalised MKL, the Musk table
    dataset: musk
    rows:
      - where: {max_features: 10}
        accuracy: {adaboost: 64.2, l1_logreg: 72.8, lp_svm: 69.8, sparse_svm: 72.6, bahsic: 76.5, mkl: 80.0, gmkl: 81.1}
        sd: {adaboost: 4.0, l1_logreg: 2.9, lp_svm: 5.1, sparse_svm: 3.7, bahsic: 3.5, mkl: 3.0, gmkl: 3.8}
      - where: {max_features: 20}
        accuracy: {adaboost: 65.5, l1_logreg: 76.0, lp_svm: 73.8, sparse_svm: 76.7, bahsic: 83.6, mkl: 84.5, gmkl: 89.9}
        sd: {adaboost: 4.1, l1_logreg: 4.4, lp_svm: 4.9, sparse_svm: 4.1, bahsic: 3.3, mkl: 3.4, gmkl: 2.3}
      - where: {max_features: 30}
        accuracy: {adaboost: 65.4, l1_logreg: 80.8, lp_svm: 79.0, sparse_svm: 79.4, bahsic: 86.7, mkl: 86.2, gmkl: 92.6}
        sd: {adaboost: 4.1, l1_logreg: 2.5, lp_svm: 2.8, sparse_svm: 3.0, bahsic: 2.8, mkl: 3.3, gmkl: 1.7}
      - where: {max_features: 40}
        accuracy: {l1_logreg: 81.6, lp_svm: 81.5, sparse_svm: 81.8, bahsic: 87.4, mkl: 87.0, gmkl: 93.3}
        sd: {l1_logreg: 2.9, lp_svm: 3.2, sparse_svm: 2.8, bahsic: 2.8, mkl: 3.2, gmkl: 2.0}
      - where: {max_features: 60}
        accuracy: {l1_logreg: 83.0, lp_svm: 83.6, sparse_svm: 83.5, bahsic: 90.0, mkl: 87.8}
        sd: {l1_logreg: 1.9, lp_svm: 2.8, sparse_svm: 2.4, bahsic: 2.6, mkl: 3.3}
      - where: {max_features: 100}
        accuracy: {lp_svm: 83.4, sparse_svm: 83.3, bahsic: 93.6}
        sd: {lp_svm: 2.9, sparse_svm: 2.5, bahsic: 1.8}
      - where: {max_features: 166}
        accuracy: {lp_svm: 83.4, sparse_svm: 83.3, bahsic: 93.8}
        sd: {lp_svm: 2.9, sparse_svm: 2.5, bahsic: 1.9}
      - where: {}
        accuracy: {adaboost: 65.5, l1_logreg: 83.5, lp_svm: 83.4, sparse_svm: 83.3, mkl: 88.2, gmkl: 93.6, uniform_mkl: 90.2, uniform_gmkl: 93.8}
        sd: {uniform_mkl: 3.2, uniform_gmkl: 1.9}
        n_selected: {adaboost: 31.1, l1_logreg: 86.7, lp_svm: 166.0, sparse_svm: 166.0, mkl: 73.2, gmkl: 57.9}
  - source: Rakesh Babu, thesis slides on generalised MKL, the Sonar table
    dataset: sonar
    rows:
      - where: {max_features: 5}
        accuracy: {adaboost: 64.6, l1_logreg: 68.9, lp_svm: 68.0, sparse_svm: 68.4, bahsic: 61.1, mkl: 70.4, gmkl: 74.4}
        sd: {adaboost: 6.6, l1_logreg: 5.6, lp_svm: 7.9, sparse_svm: 6.2, bahsic: 6.6, mkl: 4.5, gmkl: 5.1}
      - where: {max_features: 10}
        accuracy: {adaboost: 67.9, l1_logreg: 68.7, lp_svm: 71.5, sparse_svm: 70.9, bahsic: 73.1, mkl: 74.6, gmkl: 80.2}
        sd: {adaboost: 6.4, l1_logreg: 4.6, lp_svm: 5.4, sparse_svm: 5.9, bahsic: 6.1, mkl: 5.6, gmkl: 4.9}
      - where: {max_features: 15}
        accuracy: {adaboost: 67.3, l1_logreg: 71.4, lp_svm: 71.4, sparse_svm: 72.2, bahsic: 74.7, mkl: 76.5, gmkl: 80.7}
        sd: {adaboost: 6.4, l1_logreg: 3.6, lp_svm: 3.3, sparse_svm: 4.5, bahsic: 7.7, mkl: 7.0, gmkl: 5.5}
      - where: {max_features: 20}
        accuracy: {l1_logreg: 73.1, lp_svm: 73.7, sparse_svm: 74.0, bahsic: 77.9, mkl: 79.5, gmkl: 82.0}
        sd: {l1_logreg: 2.6, lp_svm: 2.8, sparse_svm: 3.1, bahsic: 5.7, mkl: 4.6, gmkl: 5.3}
      - where: {max_features: 25}
        accuracy: {l1_logreg: 73.5, lp_svm: 74.1, sparse_svm: 73.6, bahsic: 78.6, mkl: 81.1}
        sd: {l1_logreg: 2.8, lp_svm: 3.5, bahsic: 5.2, mkl: 4.2}
      - where: {max_features: 30}
        accuracy: {l1_logreg: 73.9, lp_svm: 73.4, sparse_svm: 73.8, bahsic: 80.8, mkl: 81.4}
        sd: {l1_logreg: 3.2, sparse_svm: 3.9, bahsic: 4.7, mkl: 4.2}
      - where: {max_features: 40}
        accuracy: {lp_svm: 73.6, sparse_svm: 73.7, bahsic: 81.4}
        sd: {lp_svm: 3.8, sparse_svm: 3.8, bahsic: 3.9}
      - where: {max_features: 60}
        accuracy: {lp_svm: 73.6, sparse_svm: 73.5, bahsic: 84.6}
        sd: {sparse_svm: 4.0, bahsic: 4.1}
      - where: {}
        accuracy: {adaboost: 67.3, l1_logreg: 74.7, lp_svm: 73.6, sparse_svm: 73.5, mkl: 81.4, gmkl: 82.3, uniform_mkl: 82.9, uniform_gmkl: 84.6}
        sd: {uniform_mkl: 3.4, uniform_gmkl: 4.1}
        n_selected: {adaboost: 18.7, l1_logreg: 39.3, lp_svm: 60.0, sparse_svm: 60.0, mkl: 38.6, gmkl: 20.4}
  - source: Rakesh Babu, thesis slides on generalised MKL, the Wpbc table
    dataset: wpbc
    rows:
      - where: {max_features: 5}
        accuracy: {adaboost: 76.7, l1_logreg: 74.2, lp_svm: 75.4, sparse_svm: 75.5, bahsic: 76.6, mkl: 67.8, gmkl: 76.1}
        sd: {adaboost: 2.2, l1_logreg: 4.1, lp_svm: 2.7, sparse_svm: 2.7, bahsic: 2.1, mkl: 6.0, gmkl: 3.8}
      - where: {max_features: 10}
        accuracy: {l1_logreg: 77.2, lp_svm: 75.9, sparse_svm: 76.5, bahsic: 77.3, mkl: 68.7, gmkl: 77.8}
        sd: {l1_logreg: 5.2, lp_svm: 4.6, sparse_svm: 3.8, bahsic: 2.3, mkl: 3.3, gmkl: 3.3}
      - where: {max_features: 15}
        accuracy: {l1_logreg: 77.8, lp_svm: 76.2, sparse_svm: 77.2, bahsic: 76.2, mkl: 69.4, gmkl: 78.3}
        sd: {l1_logreg: 5.5, lp_svm: 5.1, sparse_svm: 5.0, bahsic: 0.0, mkl: 5.1, gmkl: 3.6}
      - where: {max_features: 20}
        accuracy: {l1_logreg: 78.1, lp_svm: 78.2, sparse_svm: 77.7, bahsic: 77.3, mkl: 70.1}
        sd: {l1_logreg: 5.3, lp_svm: 5.2, sparse_svm: 5.2, bahsic: 6.3, mkl: 5.1}
      - where: {max_features: 25}
        accuracy: {lp_svm: 79.1, sparse_svm: 77.8, bahsic: 77.4}
        sd: {lp_svm: 6.2, sparse_svm: 5.8, bahsic: 6.4}
      - where: {max_features: 34}
        accuracy: {lp_svm: 79.0, sparse_svm: 78.9, bahsic: 77.0}
        sd: {lp_svm: 6.2, sparse_svm: 5.6, bahsic: 6.4}
      - where: {}
        accuracy: {adaboost: 76.7, l1_logreg: 78.3, lp_svm: 79.0, sparse_svm: 78.9, mkl: 69.3, gmkl: 80.0, uniform_mkl: 72.1, uniform_gmkl: 77.0}
        sd: {uniform_mkl: 5.4, uniform_gmkl: 6.4}
        n_selected: {adaboost: 5.1, l1_logreg: 20.8, lp_svm: 34.0, sparse_svm: 34.0, mkl: 24.8, gmkl: 16.8}
  - source: Rakesh Babu, thesis slides on generalised MKL, the FERET table
    dataset: feret
    rows:
      - where: {max_features: 10}
        accuracy: {adaboost: 76.3, baluja: 79.5, l1_logreg: 71.6, lp_svm: 84.9, sparse_svm: 79.5, bahsic: 81.2, mkl: 80.8, gmkl: 88.7}
        sd: {adaboost: 0.9, baluja: 1.9, l1_logreg: 1.4, lp_svm: 1.9, sparse_svm: 2.6, bahsic: 3.2, mkl: 0.2, gmkl: 0.8}
      - where: {max_features: 20}
        accuracy: {baluja: 82.6, l1_logreg: 80.5, lp_svm: 87.6, sparse_svm: 85.6, bahsic: 86.5, mkl: 83.8, gmkl: 93.2}
        sd: {baluja: 0.6, l1_logreg: 3.3, lp_svm: 0.5, sparse_svm: 0.7, bahsic: 1.3, mkl: 0.7, gmkl: 0.9}
      - where: {max_features: 30}
        accuracy: {baluja: 83.4, l1_logreg: 84.8, lp_svm: 89.3, sparse_svm: 88.6, bahsic: 89.4, mkl: 86.3, gmkl: 95.1}
        sd: {baluja: 0.3, l1_logreg: 0.4, lp_svm: 1.1, sparse_svm: 0.2, bahsic: 2.4, mkl: 1.6, gmkl: 0.5}
      - where: {max_features: 50}
        accuracy: {baluja: 86.9, l1_logreg: 88.8, lp_svm: 90.6, sparse_svm: 89.5, bahsic: 91.0, mkl: 89.4, gmkl: 95.5}
        sd: {baluja: 1.0, l1_logreg: 0.4, sparse_svm: 0.2, bahsic: 1.3, mkl: 0.9, gmkl: 0.7}
      - where: {max_features: 80}
        accuracy: {baluja: 88.9, l1_logreg: 90.4, sparse_svm: 90.6, bahsic: 92.4, mkl: 90.5}
        sd: {baluja: 0.6, l1_logreg: 0.2, sparse_svm: 1.1, bahsic: 1.4, mkl: 0.2}
      - where: {max_features: 100}
        accuracy: {baluja: 89.5, l1_logreg: 90.6, sparse_svm: 90.5, bahsic: 94.1, mkl: 91.3}
        sd: {baluja: 0.2, l1_logreg: 0.3, sparse_svm: 0.2, bahsic: 1.3}
      - where: {max_features: 150}
        accuracy: {baluja: 91.3, l1_logreg: 90.3, sparse_svm: 90.7, bahsic: 94.5}
        sd: {baluja: 0.5, l1_logreg: 0.8, sparse_svm: 0.2, bahsic: 0.7}
      - where: {max_features: 252}
        accuracy: {baluja: 93.1, sparse_svm: 90.8, bahsic: 94.3}
        sd: {baluja: 0.5, sparse_svm: 0.0, bahsic: 0.1}
      - where: {}
        accuracy: {adaboost: 76.3, l1_logreg: 91.0, lp_svm: 91.0, sparse_svm: 90.8, mkl: 91.6, gmkl: 95.5, uniform_mkl: 92.6, uniform_gmkl: 94.3}
        sd: {uniform_mkl: 0.9, uniform_gmkl: 0.1}
        n_selected: {adaboost: 12.6, l1_logreg: 221.3, lp_svm: 58.3, sparse_svm: 252.0, mkl: 146.3, gmkl: 69.6}
