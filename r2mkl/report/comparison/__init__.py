"""The report of `r2mkl compare`: does combining help, which views matter, and how sure is that?

Start at `contrasts`. It may import `figures`, the files of `report`, and what those may.
"""
