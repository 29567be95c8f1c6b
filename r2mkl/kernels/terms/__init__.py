"""The matrices of many base kernels at once, in the forms that kernel learning combines.

Start at `training`, which keeps a term as a short factor or else as one of `full`. `cross` has the
terms between two sets of rows. `growing` and `triangles` are quicker ways to a sum on a working set
and to a product on few rows. It may import the files of `kernels`, and the layers below.
"""
