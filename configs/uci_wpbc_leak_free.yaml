name: uci_wpbc_leak_free
description: Feature selection on Wpbc (194 complete rows), from the measurements alone
extends: uci_wpbc
dataset: {source: wpbc, id_and_time: false}
