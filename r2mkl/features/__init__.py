"""The scikit-learn transformers that make up a pipeline.

`registry` lists them, and `steps` passes rows through them. It may import `kernels` and the layers
below that, but not `models`.
"""
