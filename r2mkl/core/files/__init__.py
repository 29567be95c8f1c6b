"""Reading and writing files safely, whatever they are for.

`atomic` writes one file and `file_set` several, so that a crash loses nothing. `decoding` and `npy`
read what anyone may have written, and `spreadsheet` writes CSV that is safe to open.
"""
