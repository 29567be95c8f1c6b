# The codes would take 70 GB, so they are computed whenever they are read. See timit_2000.
name: timit_8000
description: TIMIT phone states with 8,000 codes
extends: timit_2000
pipeline:
  - mfcc: {context: 11}
  - threshold_coding: {n_codes: 8000, alpha: 0.25, zca_epsilon: 1, max_rows: 400000}
  - standardize
