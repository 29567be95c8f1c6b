name: uci_sonar
description: Feature selection on Sonar
extends: uci_ionosphere
dataset: {source: sonar}
sweep: {max_features: [5, 10, 15, 20, 25, 30, 40, 60, null]}
