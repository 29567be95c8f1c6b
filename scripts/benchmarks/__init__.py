"""Each part is a module whose docstring is its section's text and whose `run` yields the rest."""

PARTS = (
    "main_job",
    "release",
    "linear",
    "wide",
    "sparse",
    "kernel_svm",
    "kernel_learning",
    "classifiers",
    "tables",
    "commands",
    "reading",
    "approximate_gmkl",
    "out_of_core",
    "cluster",
)
