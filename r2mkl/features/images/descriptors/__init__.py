"""Local descriptors: functions from one grey image to float32 of shape (points, values).

An image is float32 of shape (height, width), with values from 0 to 1. It may have no points.
"""
