name: uci_musk
description: Feature selection on Musk, with a molecule's rows on both sides of a split
extends: uci_ionosphere
dataset: {source: musk, independent_rows: true}
sweep: {max_features: [10, 20, 30, 40, 60, 100, 166, null]}
