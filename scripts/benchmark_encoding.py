"""Time patch coding at 1,600 codes against the machine's float32 matrix product.

Only the products of patches with filters count as work, although the time also covers cutting,
normalising, thresholding and pooling. The two are timed in turn, so that drift cancels.
"""

import statistics
import time

import numpy as np

from r2mkl import PatchCoder
from r2mkl.datasets.cifar10 import cifar10

N_CODES, N_IMAGES, GEMM_SIZE, ROUNDS = 1600, 4096, 6000, 5


def rate(work, operations):
    time.sleep(0.3)  # BLAS threads spin for a while after a product
    start = time.perf_counter()
    work()
    return operations / (time.perf_counter() - start) / 1e9


def main():
    images = cifar10().X[:N_IMAGES]
    coder = PatchCoder(n_codes=N_CODES, n_patches=50_000, n_rounds=5, random_state=0).fit(images)
    coder.transform(images[:1])
    A, B, product = np.random.default_rng(0).standard_normal((3, GEMM_SIZE, GEMM_SIZE), np.float32)
    gemm, encoding = [], []
    for _ in range(ROUNDS):
        gemm.append(rate(lambda: np.matmul(A, B, out=product), 2 * GEMM_SIZE**3))
        encoding.append(rate(lambda: coder.transform(images), 2 * N_IMAGES * 27**2 * 108 * N_CODES))
    ratios = sorted(ours / theirs for ours, theirs in zip(encoding, gemm, strict=True))
    print(f"float32 GEMM: {statistics.median(gemm):.0f} GFLOP/s")
    print(f"encoding:     {statistics.median(encoding):.0f} GFLOP/s")
    print(
        f"ratio:        {statistics.median(ratios):.0%} (from {ratios[0]:.0%} to {ratios[-1]:.0%})"
    )


if __name__ == "__main__":
    main()
