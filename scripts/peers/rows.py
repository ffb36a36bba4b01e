"""What is compared, at which sizes, with whom, and the ratios that Orthant should reach."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

ON_GPU = ("PyTorch", "JAX", "CuPy")
ORDERS = (1024, 2048, 4096, 8192, 16384)
TALL = {"rows": 1 << 20, "n": 128}


@dataclass(frozen=True)
class Group:
    """One work at one or more sizes. `work` names a function on either side."""

    title: str
    work: str
    sizes: list[dict[str, Any]]
    # The least ratio at each size, and in their geometric mean.
    target: float | None
    mean_target: float | None = None
    # A peer is a library, or one of Orthant's own works.
    peers: tuple[str, ...] = ON_GPU
    # How far the answers may differ. None if they are errors, of which Orthant's may be no larger.
    tolerance: float | None = 1e-7
    charted: bool = True


def orders(*values: int) -> list[dict[str, int]]:
    return [{"n": n} for n in values]


def batches(count: int) -> list[dict[str, int]]:
    return [{"count": count, "n": n} for n in (4, 8, 16, 32)]


def reading(title: str, target: float, peer: str, name: str, rows: int, cols: int, **layout: Any) -> Group:
    return Group(f"Reading {title}, {rows}×{cols}", "read", [{"name": name, "rows": rows, "cols": cols, **layout}], target, peers=(peer,), tolerance=1e-12)


GPU = [
    Group("SVD 4096", "svd", orders(4096), 5),
    Group("SVD 4096, each column twice", "svd", [{"n": 4096, "repeats": 2}], 4),
    Group("SVD 4096, condition 1e15", "graded_svd", orders(4096), 4),
    Group("QR 2²⁰×128", "qr", [TALL], 4),
    Group("lstsq 2²⁰×128", "lstsq", [TALL], 4),
    Group("SVD 2²⁰×128", "svd", [TALL], 4),
    *(
        Group(f"{title} 2²⁰×128, condition 1e{digits}", work, [{**TALL, "digits": digits}], None, tolerance=1e-4, charted=False)
        for digits in (3, 6, 9)
        for title, work in (("QR", "qr"), ("lstsq", "lstsq"), ("SVD", "svd"))
    ),
    Group("100,000 solves", "batch_solve", batches(100_000), 3, 4),
    Group("100,000 Choleskys", "batch_cholesky", batches(100_000), 3, 4),
    Group("100,000 inverses", "batch_inv", batches(100_000), None, 3),
    # PyTorch and CuPy form each Q in a call of its own, which takes 50 µs an item.
    Group("100,000 QRs", "batch_qr", batches(100_000), None, 3, ("JAX",)),
    Group("20,000 eighs", "batch_eigh", batches(20_000), None, 3),
    Group("20,000 SVDs", "batch_svd", batches(20_000), None, 3),
    Group("Upload of 1 GiB", "upload", [{"length": 1 << 27}], 2.5),
    Group("Download of 1 GiB", "download", [{"length": 1 << 27}], 2.5),
    Group("1000 products of 16×16", "gemm", [{"n": 16, "calls": 1000}], 2),
    Group("f32 gemm 8192, split", "split_gemm", orders(8192), 2, tolerance=None),
    Group("Inverse from Cholesky 8192", "cholesky_inv", orders(8192), 1.5),
    Group("gemm", "gemm", orders(*ORDERS), 0.95),
    Group("LU", "lu", orders(*ORDERS), 0.95),
    Group("Cholesky", "cholesky", orders(*ORDERS), 0.95),
    Group("QR, R alone", "qr_r", orders(*ORDERS), 0.95),
    Group("eigh", "eigh", orders(*ORDERS), 0.95),
    Group("eigvalsh", "eigvalsh", orders(4096, 8192), 0.95),
    Group("Careful solve 8192", "solve", orders(8192), 0.8, peers=("raw_solve",)),
    Group("exp(-x·y) + 2z − 1, 1 GiB each", "elementwise", [{"length": 1 << 27}], 2.5, peers=("PyTorch",)),
    Group("k-means, 50 rounds", "kmeans", [{"count": 14_641, "dims": 64, "k": 292, "rounds": 50}], 1.5, None, ("PyTorch",), 1e-3),
    Group("10,000 Kalman filters, 50 steps", "kalman", [{"filters": 10_000, "steps": 50}], 1.5, peers=("PyTorch",)),
]

HOST = [
    Group("exp(-x·y) + 2z − 1, 256 MiB each", "elementwise", [{"length": 1 << 25}], 3, peers=("NumPy",)),
    Group("exp(-x·y) + 2z − 1, 256 MiB each", "elementwise", [{"length": 1 << 25}], 1, peers=("numexpr",)),
    reading(".npy by columns", 0.9, "NumPy", "columns.npy", 4000, 4000, order="F"),
    reading(".npy by rows", 0.9, "NumPy", "rows.npy", 4000, 4000),
    reading(".npy by rows", 0.9, "NumPy", "tall.npy", 160_000, 100),
    reading(".npy by rows", 0.9, "NumPy", "wide.npy", 100, 160_000),
    reading("a Matrix Market array", 0.9, "SciPy", "array.mtx", 2000, 2000),
    reading("Matrix Market coordinates", 0.9, "SciPy", "coordinates.mtx", 4000, 4000, density=0.1),
    reading("CSV", 2, "NumPy", "table.csv", 20_000, 100),
]
