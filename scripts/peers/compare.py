#!/usr/bin/env python3
"""Times Orthant and its peers on the same work in one run, and prints the ratios.

    cargo bench --bench peers --no-run          # prints the path of the binary
    scripts/peers/compare.py BINARY [--device cpu] [--device cuda]

The host's peers are NumPy and numexpr, and the GPU's is eager PyTorch. Each side gets the same numbers in its own natural
layout, allocates its results, and must give the same answer. The exit status is 1 if a target is missed or an answer differs.

To add a row, write its work in benches/peers.rs and its twin here, and list it in ROWS.
"""

from __future__ import annotations

import argparse
import json
import math
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Any, Callable

LEAST_RUNS = 3
LEAST_SECONDS = 0.4

# A peer takes the device and the sizes that Orthant used. It gives its best time and its check value.
Peer = Callable[..., "tuple[float, float]"]


def best(run: Callable[[], Any], wait: Callable[[], None] = lambda: None) -> tuple[float, Any]:
    """The shortest time after one run to warm up, and the last result."""
    result = run()
    wait()
    times: list[float] = []
    begun = time.perf_counter()
    while len(times) < LEAST_RUNS or time.perf_counter() - begun < LEAST_SECONDS:
        del result
        start = time.perf_counter()
        result = run()
        wait()
        times.append(time.perf_counter() - start)
    return min(times), result


def numpy_inputs(length: int) -> list[Any]:
    import numpy as np

    return [np.abs(np.sin(np.arange(length) + seed)) * 43758.5453 % 1.0 for seed in (0.25, 0.5, 0.75)]


def numpy_elementwise(_: str, length: int) -> tuple[float, float]:
    import numpy as np

    x, y, z = numpy_inputs(length)
    seconds, result = best(lambda: np.exp(-x * y) + 2 * z - 1)
    return seconds, float(result.mean())


def numexpr_elementwise(_: str, length: int) -> tuple[float, float]:
    import numexpr

    inputs = dict(zip("xyz", numpy_inputs(length)))
    seconds, result = best(lambda: numexpr.evaluate("exp(-x * y) + 2 * z - 1", local_dict=inputs))
    return seconds, float(result.mean())


def torch_noise(device: str, length: int, seed: float) -> Any:
    import torch

    return ((torch.arange(length, dtype=torch.float64, device=device) + seed).sin().abs() * 43758.5453).frac()


def torch_best(device: str, run: Callable[[], Any]) -> tuple[float, Any]:
    import torch

    # Orthant's f32 is full precision too.
    torch.set_float32_matmul_precision("highest")
    with torch.inference_mode():
        return best(run, lambda: torch.cuda.synchronize(device) if device.startswith("cuda") else None)


def torch_elementwise(device: str, length: int) -> tuple[float, float]:
    x, y, z = (torch_noise(device, length, seed) for seed in (0.25, 0.5, 0.75))
    seconds, result = torch_best(device, lambda: (-x * y).exp() + 2 * z - 1)
    return seconds, result.mean().item()


def torch_kmeans(device: str, count: int, dims: int, k: int, rounds: int) -> tuple[float, float]:
    import torch

    points = torch_noise(device, count * dims, 0.0).float().reshape(dims, count).T.contiguous()
    ones = points.new_ones(count)

    def nearest(centres: Any) -> Any:
        distances = torch.addmm(centres.square().sum(1), points, centres.T, alpha=-2)
        return distances.add_(points.square().sum(1, keepdim=True)).clamp_min_(0).argmin(1)

    def run() -> float:
        centres = points[:k].clone()
        for _ in range(rounds):
            labels = nearest(centres)
            # bincount would wait for the device.
            counts = points.new_zeros(k).index_add_(0, labels, ones).unsqueeze(1)
            sums = points.new_zeros(k, dims).index_add_(0, labels, points)
            centres = torch.where(counts > 0, sums / counts, centres)
        return float((points - centres[nearest(centres)]).square().sum())

    return torch_best(device, run)


def torch_kalman(device: str, filters: int, steps: int) -> tuple[float, float]:
    import torch

    z = torch_noise(device, filters * 2 * steps, 0.0).reshape(filters, steps, 2).transpose(0, 1).contiguous()
    eye = torch.eye(4, dtype=torch.float64, device=device)
    f, q, h, r = eye + eye.roll(2, 1).triu(), eye * 1e-4, eye[:2].clone(), eye[:2, :2] * 0.25

    def run() -> Any:
        # With the states as rows, a product with a shared matrix is one plain product.
        x, p = z.new_zeros(filters, 4), (eye * 10).repeat(filters, 1, 1)
        for seen in z:
            x = x @ f.T
            p = f @ p @ f.T + q
            hp = h @ p
            factor = torch.linalg.cholesky(hp @ h.T + r)
            # cholesky_solve has no batched cuSOLVER routine for several right-hand sides.
            half = torch.linalg.solve_triangular(factor, hp, upper=False)
            gain = torch.linalg.solve_triangular(factor.mT, half, upper=True)
            x = torch.baddbmm(x.unsqueeze(2), gain.mT, torch.addmm(seen, x, h.T, alpha=-1).unsqueeze(2)).squeeze(2)
            p = torch.baddbmm(p, gain.mT, hp, alpha=-1)
        return x

    seconds, x = torch_best(device, run)
    return seconds, x.norm().item()


def torch_svd(device: str, rows: int, cols: int, repeats: int) -> tuple[float, float]:
    import torch

    distinct = (torch_noise(device, rows * cols // repeats, 0.0) - 0.5).reshape(-1, rows).T
    a = distinct.repeat_interleave(repeats, 1)
    seconds, svd = torch_best(device, lambda: torch.linalg.svd(a, full_matrices=False))
    return seconds, svd.S.sum().item()


def torch_upload(device: str, length: int) -> tuple[float, float]:
    here = torch_noise(device, length, 0.0).cpu()
    seconds, there = torch_best(device, lambda: here.to(device))
    return seconds, there.mean().item()


def torch_download(device: str, length: int) -> tuple[float, float]:
    seconds, here = torch_best(device, torch_noise(device, length, 0.0).cpu)
    return seconds, here.mean().item()


def torch_small_product(device: str, n: int, calls: int) -> tuple[float, float]:
    a = torch_noise(device, n * n, 0.0).reshape(n, n).T

    def run() -> Any:
        for _ in range(calls):
            c = a @ a
        return c

    seconds, c = torch_best(device, run)
    return seconds, c.sum().item()


def torch_batch_solve(device: str, count: int, n: int) -> tuple[float, float]:
    import torch

    a = torch_noise(device, count * n * n, 0.0).reshape(count, n, n).mT + n * torch.eye(n, device=device)
    b = torch_noise(device, count * n, 0.5).reshape(count, n, 1)
    seconds, x = torch_best(device, lambda: torch.linalg.solve(a, b))
    return seconds, x.sum().item()


@dataclass(frozen=True)
class Row:
    work: str
    on_gpu: bool
    peer: str
    run: Peer
    target: float
    tolerance: float = 1e-9


ROWS = [
    Row("elementwise", False, "NumPy", numpy_elementwise, 3.0),
    Row("elementwise", False, "numexpr", numexpr_elementwise, 1.0),
    Row("elementwise", True, "PyTorch", torch_elementwise, 2.5),
    Row("kmeans", True, "PyTorch", torch_kmeans, 1.5, tolerance=1e-3),
    Row("kalman", True, "PyTorch", torch_kalman, 1.5),
    Row("svd", True, "PyTorch", torch_svd, 5.0),
    Row("svd_repeated", True, "PyTorch", torch_svd, 4.0),
    Row("svd_tall", True, "PyTorch", torch_svd, 4.0),
    Row("upload", True, "PyTorch", torch_upload, 2.5),
    Row("download", True, "PyTorch", torch_download, 2.5),
    Row("small_product", True, "PyTorch", torch_small_product, 2.0),
    Row("batch_solve", True, "PyTorch", torch_batch_solve, 4.0),
]


def ours(binary: str, device: str, works: list[str], small: bool) -> dict[str, Any]:
    command = [binary, *(["--small"] if small else []), device, *dict.fromkeys(works)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} ended with status {done.returncode}")
    return {line["work"]: line for line in map(json.loads, done.stdout.splitlines())}


def compare(row: Row, device: str, line: dict[str, Any]) -> bool:
    """Prints one row of the table, and says whether it meets its target."""
    sizes = " ".join(f"{name}={size}" for name, size in line["sizes"].items())
    start = f"| {row.work} ({sizes}) | {device} | {line['seconds'] * 1e3:.3f} | {row.peer} |"
    try:
        seconds, check = row.run(device, **line["sizes"])
    except (ImportError, RuntimeError, AssertionError) as error:
        print(f"{start} | | {row.target} | not run: {error} |", flush=True)
        return False
    ratio = seconds / line["seconds"]
    verdict = "met" if ratio >= row.target else "missed"
    if line["check"] is None or not math.isclose(check, line["check"], rel_tol=row.tolerance):
        verdict = f"answers differ: {line['check']} and {check}"
    print(f"{start} {seconds * 1e3:.3f} | {ratio:.2f} | {row.target} | {verdict} |", flush=True)
    return verdict == "met"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", help="the built benches/peers.rs")
    parser.add_argument("--device", action="append", help="cpu (the default), native, mkl, cuda or cuda:N; may repeat")
    parser.add_argument("--work", action="append", choices=sorted({row.work for row in ROWS}), help="only this; may repeat")
    parser.add_argument("--small", action="store_true", help="small sizes, to check the answers")
    arguments = parser.parse_args()

    print("| Work | Device | Orthant, ms | Peer | Peer, ms | Ratio | Target | |\n" + "|---" * 8 + "|", flush=True)
    met, engines = [], {}
    for device in arguments.device or ["cpu"]:
        rows = [row for row in ROWS if row.on_gpu == device.startswith("cuda") and row.work in (arguments.work or [row.work])]
        if rows:
            lines = ours(arguments.binary, device, [row.work for row in rows], arguments.small)
            met += [compare(row, device, lines[row.work]) for row in rows]
            engines[device] = lines[rows[0].work]["engine"]
    print("", *engines.values(), sep="\n")
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
