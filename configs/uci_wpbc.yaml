name: uci_wpbc
description: Feature selection on Wpbc (194 complete rows), with the time column that leaks the label
extends: uci_ionosphere
dataset: {source: wpbc, id_and_time: true}
sweep: {max_features: [5, 10, 15, 20, 25, 34, null]}
