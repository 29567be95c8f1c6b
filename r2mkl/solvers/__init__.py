"""Numerical methods: arrays in, a result record out."""
