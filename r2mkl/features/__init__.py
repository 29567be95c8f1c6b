"""scikit-learn transformers."""
