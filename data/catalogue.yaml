# Published data sets. Each goes under $R2MKL_DATA, in the folder of its collection or else of its
# name. One without a `url` is never downloaded, and its reader says where a copy belongs.
# A name here is also a source in r2mkl/datasets/sources.py.
version: 1
datasets:
  arctic:
    title: CMU ARCTIC, 1,132 utterances of the speaker slt with phone alignments
    credit: Kominek and Black 2003
    homepage: http://festvox.org/cmu_arctic/
    url: http://festvox.org/cmu_arctic/cmu_arctic/packed/cmu_us_slt_arctic-0.95-release.tar.bz2
    checksum: sha256:9fddec16fbfbfb7d4989dff0fe77ccbe31f80b07b57be49d09994aa7a67d6dba
    files: "**/wav/*.wav"
    n_files: 1132
  caltech101:
    title: Caltech-101, 9,144 photographs of 101 kinds of object and of background clutter
    credit: Fei-Fei, Fergus and Perona 2004
    homepage: https://data.caltech.edu/records/mzrjq-6wc02
    url: https://data.caltech.edu/records/mzrjq-6wc02/files/caltech-101.zip
    checksum: md5:3138e1922a9193bfa496528edbbc45d0
    files: "**/image_*.jpg"
    n_files: 9144
  chars74k:
    title: Chars74K, 7,705 English characters from street scenes in 62 classes
    credit: de Campos, Babu and Varma 2009
    homepage: https://teodecampos.github.io/chars74k/
    url: https://info-ee.surrey.ac.uk/CVSSP/demos/chars74k/EnglishImg.tgz
    checksum: md5:85d157e0c58f998e1cda8def62bcda0d
    files: English/Img/GoodImg/Bmp/*/*.png
    n_files: 7705
  cifar10:
    title: CIFAR-10, 60,000 colour images of 32 x 32 in 10 classes
    credit: Krizhevsky 2009
    homepage: https://www.cs.toronto.edu/~kriz/cifar.html
    url: https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz
    checksum: md5:c32a1d4ab5d03f1284b67883e8d87530
    files: "**/*_batch*"
    n_files: 6
    least_bytes: 30730000
  fairface:
    title: FairFace, aligned faces with perceived gender, of which 1,755 adults are used
    credit: Kärkkäinen and Joo 2021
    homepage: https://github.com/joojs/fairface
    files: "*/*.jpg"
    n_files: 1755
  feret:
    title: FERET, portraits that NIST licenses
    credit: Phillips, Wechsler, Huang and Rauss 1998
    homepage: https://www.nist.gov/itl/products-and-services/color-feret-database
    files: labels.csv
  ionosphere:
    title: Ionosphere, 351 radar returns with 34 features
    credit: Sigillito 1989; UCI Machine Learning Repository
    homepage: https://archive.ics.uci.edu/dataset/52/ionosphere
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/ionosphere/ionosphere.data
    collection: uci
    files: ionosphere.data
  mfeat:
    title: Multiple Features, 2,000 handwritten digits in six views
    credit: Duin; UCI Machine Learning Repository
    homepage: https://archive.ics.uci.edu/dataset/72/multiple+features
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/mfeat/mfeat-fou
    files: mfeat-???
    n_files: 6
  musk:
    title: Musk (version 1), 476 conformations of 92 molecules with 166 features
    credit: Arris Pharmaceutical and Dietterich 1994; UCI Machine Learning Repository
    homepage: https://archive.ics.uci.edu/dataset/74/musk+version+1
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/musk/clean1.data.Z
    collection: uci
    files: clean1.data*
  parkinsons:
    title: Parkinsons, 195 voice recordings with 22 features
    credit: Little 2008; UCI Machine Learning Repository
    homepage: https://archive.ics.uci.edu/dataset/174/parkinsons
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/parkinsons/parkinsons.data
    collection: uci
    files: parkinsons.data
  sonar:
    title: Sonar, 208 echoes of mines and rocks with 60 features
    credit: Gorman and Sejnowski 1988; UCI Machine Learning Repository
    homepage: https://archive.ics.uci.edu/dataset/151/connectionist+bench+sonar+mines+vs+rocks
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/undocumented/connectionist-bench/sonar/sonar.all-data
    collection: uci
    files: sonar.all-data
  timit:
    title: TIMIT, read speech of 630 speakers with phone alignments, which the LDC licenses
    credit: Garofolo and others 1993
    homepage: https://catalog.ldc.upenn.edu/LDC93S1
    files: "**/*.[Pp][Hh][Nn]"
    n_files: 6300
  wpbc:
    title: Wisconsin prognostic breast cancer, the 194 of 198 patients with no missing value
    credit: Wolberg, Street and Mangasarian 1995; UCI Machine Learning Repository
    homepage: https://archive.ics.uci.edu/dataset/16/breast+cancer+wisconsin+prognostic
    url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/wpbc.data
    collection: uci
    files: wpbc.data
