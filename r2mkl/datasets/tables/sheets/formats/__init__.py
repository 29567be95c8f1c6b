"""One module for each file format, with the functions `recognises` and `read`."""
