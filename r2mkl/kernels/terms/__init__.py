"""The matrices of many base kernels at once, in the forms that kernel learning combines.

Start at `training`, which keeps a term as a short factor or else as one of `full`. `cross` has the
terms between two sets of rows. It may import the files of `kernels`, and the layers below.
"""
