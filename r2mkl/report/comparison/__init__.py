"""Does combining help, which views matter, and how sure is that?"""
