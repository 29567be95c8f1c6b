"""The parts of `KernelSVMClassifier`: its memory layout, its training and its vote."""
