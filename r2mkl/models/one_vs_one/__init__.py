"""The parts of `KernelSVMClassifier`: its memory plan, its training and its vote."""
