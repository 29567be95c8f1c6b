"""Base kernels, their combinations, and regularisers of their weights."""
