"""Time R2SVM on a generated corpus of TIMIT's size, under a cap on the process's memory.

It runs the shipped TIMIT configs, cut down to a few iterations, on the whole corpus and on a tenth.
Passes over the rows are compared with a large matrix product, and each run with what `--dry-run`
predicts. FOLDER needs 20 GB. Linux only. The audio is noise, so no accuracy is shown.
"""

import argparse
import os
import resource
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from shutil import rmtree

import numpy as np
from generate_corpus import generate_corpus

from r2mkl.core.memory import peak_memory
from r2mkl.experiment.cache import Cache
from r2mkl.experiment.loading import load_config, with_changes
from r2mkl.experiment.outlook import outlook
from r2mkl.experiment.plan import make_plan
from r2mkl.experiment.resources import gemm_rate
from r2mkl.experiment.run import run_plan
from r2mkl.solvers import linear_svm

CAP_GB = 8
N_STATES, FRAME_VALUES = 183, 429
R2SVM = "{r2svm: {C: 0.002, n_layers: 3, max_iter: 5}}"
LINEAR = "{linear: {C: 0.0001, max_iter: 1}}"


def record_seconds(name, seconds):
    function = getattr(linear_svm, name)

    def timed(*args):
        start = time.perf_counter()
        result = function(*args)
        seconds[name].append(time.perf_counter() - start)
        return result

    setattr(linear_svm, name, timed)


def measure(config, corpus, classifiers):
    """Run in a process of its own; return the training's seconds per frame."""
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_GB * 10**9,) * 2)
    rmtree(Cache().root, ignore_errors=True)
    settings = [f"path={corpus}", f"classifiers={classifiers}", f"memory_gb={CAP_GB}", "n_rounds=2"]
    plan = make_plan(with_changes(load_config(config), [*settings, "states=thirds"]))
    seconds = defaultdict(list)
    for name in ("_line_search", "_move"):
        record_seconds(name, seconds)
    ahead, rates = outlook(plan, Cache()), [gemm_rate(4000)]
    predicted = sum(ahead.seconds().values())
    results = run_plan(plan)
    row, rate = results.table.iloc[0], np.mean([*rates, gemm_rate(4000)])
    if not results.succeeded:
        raise SystemExit(row["error"])

    n_rows, width = row["n_train"], row["n_features"]
    print(f"\n{config}, {row['classifier']}, {n_rows:,} x {width:,}; GEMM {rate / 1e9:.0f} GFLOP/s")
    print(f"  whole run: {results.record['seconds']:.0f} s, predicted {predicted:.0f} s")
    print(f"  memory: {peak_memory() / 1e9:.1f} GB, predicted {ahead.peak_memory() / 1e9:.1f} GB")
    per_frame = row["fit_seconds"] / n_rows
    print(f"  training: {row['fit_seconds']:.0f} s, {1e6 * per_frame:.0f} us a frame")
    n_layers = len(seconds["_move"]) - len(seconds["_line_search"])
    for label, name in (("direction", "_line_search"), ("gradient", "_move")):
        for layer, passes in enumerate(np.reshape(seconds[name], (n_layers, -1)), start=1):
            # Only layer 1 codes the frames as it reads. A gradient counts as a dense product.
            flops = n_rows * width * (2 * N_STATES + FRAME_VALUES * (layer == 1))
            share = flops / passes.mean() / rate
            print(f"  layer {layer}, {label} passes: {passes.mean():.1f} s, {share:.0%} of GEMM")
    return per_frame


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder.resolve()
    os.environ["R2MKL_CACHE"] = str(folder / "benchmark-cache")
    os.environ["PYTHONUNBUFFERED"] = "1"
    whole, tenth = folder / "whole", folder / "tenth"
    for corpus, share in ((whole, 1.0), (tenth, 0.1)):
        if not corpus.exists():
            generate_corpus(corpus, share)
    small, large = (in_new_process("timit_2000", corpus, R2SVM) for corpus in (tenth, whole))
    print(f"\nTime per frame, against a tenth of the corpus: {large / small:.2f}x", flush=True)
    in_new_process("timit_8000", whole, LINEAR)
    rmtree(Cache().root)


if __name__ == "__main__":
    main()
