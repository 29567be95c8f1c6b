"""Argument parsing and terminal display."""
