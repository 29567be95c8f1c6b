"""Fitted objects as JSON and arrays, for cache entries and model files."""
