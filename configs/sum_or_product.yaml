name: sum_or_product
description: A product of one-feature kernels separates what their sum cannot
dataset: {source: xor}
pipeline: [standardize]
classifiers:
  sum: {type: mkl, gamma: auto, C: 10, sigma: 1}
  product: {type: gmkl, gamma: auto, C: 10, sigma: 1}
figures: [boundaries]
