name: uci_parkinsons
description: Feature selection on Parkinsons, with a person's recordings on both sides of a split
extends: uci_ionosphere
dataset: {source: parkinsons, independent_rows: true}
sweep: {max_features: [3, 7, 11, 15, 22, null]}
