"""Local descriptors: functions from one grey image to float32 of shape (points, values).

`spin` is the shortest, and `bag_of_words` uses them all. It may import `core`.
"""
