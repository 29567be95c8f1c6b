"""Corpora of recorded speech with time-aligned labels."""
