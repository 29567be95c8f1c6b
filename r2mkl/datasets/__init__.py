"""File readers, corpora and downloads."""
