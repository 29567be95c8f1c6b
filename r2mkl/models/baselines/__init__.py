"""The feature selectors that kernel learning is compared with."""
