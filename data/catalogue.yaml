# Data sets that r2mkl can download. Each goes in the folder of its name under $R2MKL_DATA.
# A name here is also a source in r2mkl/datasets/sources.py.
version: 1
datasets:
  cifar10:
    title: CIFAR-10, 60,000 colour images of 32 x 32 in 10 classes
    credit: Krizhevsky 2009
    homepage: https://www.cs.toronto.edu/~kriz/cifar.html
    url: https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
    checksum: md5:c32a1d4ab5d03f1284b67883e8d87530
