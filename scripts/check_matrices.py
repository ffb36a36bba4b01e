#!/usr/bin/env python3
"""Runs `orthant` on each Matrix Market file of a folder, and judges its output files with NumPy.

Each matrix gets every command that fits it: `solve` if it is square, `eigh` if it is Hermitian, and
always `lstsq` and `svd`. `NAME_rhs1.mtx` is the right-hand side of `NAME.mtx`; the others get a seeded
random one. A case passes if its backward error, both as measured here and as reported, is under
30·n·eps, and its rank is right. `solve` may refuse a matrix only if that is numerically singular.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

# Several cases run at once, and spinning threads slow each other badly, so each gets a share of the cores.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"):
    os.environ.setdefault(variable, "4" if CORES >= 8 else "1")

import numpy as np  # noqa: E402
import scipy.io  # noqa: E402
import scipy.linalg  # noqa: E402
import scipy.sparse  # noqa: E402
from numpy.linalg import norm  # noqa: E402

EPS = float(np.finfo(np.float64).eps)
LIMIT = 30
# A singular value within this factor of the cutoff may count either way.
MARGIN = 4

Array = np.ndarray
Report = dict[str, Any]


class Wrong(Exception):
    """A result fails a check."""


def dense(path: Path) -> Array:
    a = scipy.io.mmread(path)
    a = a.toarray() if scipy.sparse.issparse(a) else np.asarray(a)
    return a.astype(np.result_type(a.dtype, np.float64))


class Problem:
    """A matrix, its right-hand side, and its spectrum, which is computed once for all devices."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.a = path, dense(path)
        self.n = max(self.a.shape)
        self.square = self.a.shape[0] == self.a.shape[1]
        self.hermitian = self.square and bool(np.array_equal(self.a, self.a.conj().T))
        self.b_path = path.with_name(f"{path.stem}_rhs1.mtx")
        if self.b_path.exists():
            self.b = dense(self.b_path).ravel()
        else:
            self.b = np.random.default_rng(0).standard_normal(len(self.a))
            self.b_path = scratch / f"{path.stem}_b.npy"
            np.save(self.b_path, self.b)
        self._lock = threading.Lock()
        self._spectrum: Array | None = None

    def spectrum(self) -> Array:
        """The eigenvalues if the matrix is Hermitian, and otherwise the singular values."""
        with self._lock:
            if self._spectrum is None:
                self._spectrum = np.linalg.eigvalsh(self.a) if self.hermitian else np.linalg.svd(self.a, compute_uv=False)
            return self._spectrum

    def singular_values(self) -> Array:
        return np.sort(np.abs(self.spectrum()))[::-1]

    def ranks(self, s: Array | None = None) -> range:
        s = self.singular_values() if s is None else s
        cutoff = self.n * EPS * s[0]
        return range(int(np.sum(s > cutoff * MARGIN)), int(np.sum(s > cutoff / MARGIN)) + 1)

    def require_rank(self, rank: int) -> None:
        if rank not in self.ranks():
            raise Wrong(f"rank {rank}, and not in {self.ranks()}")


def consistent_error(p: Problem, x: Array) -> float:
    return float(norm(p.b - p.a @ x) / (p.singular_values()[0] * norm(x) + norm(p.b)))


def orthogonality(q: Array) -> float:
    return float(norm(q.conj().T @ q - np.eye(q.shape[1]), 1))


def judge_solve(p: Problem, out: Path, report: Report) -> float:
    # The condition numbers in the 1-norm and the 2-norm differ by at most n.
    s = p.singular_values()
    if s[-1] > p.n * EPS * s[0] and not 1 / p.n <= report["rcond"] * s[0] / s[-1] <= 10 * p.n:
        raise Wrong(f"rcond {report['rcond']:.1e}, but the singular values give {s[-1] / s[0]:.1e}")
    return consistent_error(p, np.load(out / "result.npy"))


def judge_lstsq(p: Problem, out: Path, report: Report) -> float:
    x, rank, (rows, cols) = np.load(out / "result.npy"), report["rank"], p.a.shape
    # `lstsq` may find full column rank in the matrix with scaled columns.
    lengths = norm(p.a, axis=0)
    if not (rank == cols and rank not in p.ranks() and lengths.all() and cols in p.ranks(scipy.linalg.svdvals(p.a / lengths))):
        p.require_rank(rank)
    s, r = p.singular_values(), p.b - p.a @ x
    if rank < cols and rank > 0 and s[rank - 1] > 1e-8 * s[0]:
        shortest = np.linalg.lstsq(p.a, p.b, rcond=p.n * EPS)[0]
        if norm(x) > (1 + 1e-6) * norm(shortest):
            raise Wrong(f"‖x‖ is {norm(x):.6e}, but {norm(shortest):.6e} is possible")
    error = consistent_error(p, x)
    if error > p.n * EPS:
        error = min(error, float(norm(p.a.conj().T @ r) / (s[0] * norm(r))))
    if error > p.n * EPS and norm(x) > 0:
        # Both bounds are loose for a small residual; Karlson and Waldén's estimate is not.
        q = np.linalg.qr(np.vstack([p.a, norm(r) / norm(x) * np.eye(cols)]))[0]
        error = min(error, float(norm(q[:rows].conj().T @ r) / (norm(x) * s[0])))
    return error


def judge_eigh(p: Problem, out: Path, report: Report) -> float:
    values, v = np.load(out / "result.npy"), np.load(out / "vectors.npy")
    p.require_rank(report["rank"])
    residual = norm(scipy.sparse.csr_matrix(p.a) @ v - v * values, 1) / norm(p.a, 1)
    drift = np.max(np.abs(values - p.spectrum())) / p.singular_values()[0]
    return float(np.max([residual, orthogonality(v), drift]))


def judge_svd(p: Problem, out: Path, report: Report) -> float:
    with np.load(out / "vectors.npz") as factors:
        u, s, vh = factors["u"], factors["s"], factors["vh"]
    if not np.array_equal(s, np.load(out / "result.npy")):
        raise Wrong("the archive and the result hold different singular values")
    p.require_rank(report["rank"])
    residual = norm(p.a - (u * s) @ vh, 1) / norm(p.a, 1)
    drift = np.max(np.abs(s - p.singular_values())) / p.singular_values()[0]
    return float(np.max([residual, orthogonality(u), orthogonality(vh.conj().T), drift]))


JUDGES: dict[str, Callable[[Problem, Path, Report], float]] = {
    "svd": judge_svd,
    "lstsq": judge_lstsq,
    "eigh": judge_eigh,
    "solve": judge_solve,
}


@dataclass
class Case:
    problem: Problem
    command: str
    device: str
    passed: bool = False
    # The backward error in units of n·eps, if there is a result.
    error: float | None = None

    def run(self, binary: Path, scratch: Path, timeout: float) -> None:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            try:
                note, self.passed = self.check(binary, Path(folder), timeout), True
            except (Wrong, subprocess.TimeoutExpired, OSError, ValueError, KeyError) as error:
                note = str(error)
        verdict = "ok" if self.passed else "FAILED"
        sys.stdout.write(f"{verdict:6} {self.device:7} {self.command:5} {self.problem.path.stem:23} {note}\n")
        sys.stdout.flush()

    def check(self, binary: Path, out: Path, timeout: float) -> str:
        p = self.problem
        extra = {"eigh": ["--vectors", out / "vectors.npy"], "svd": ["--vectors", out / "vectors.npz"]}
        arguments = [binary, self.command, p.path, *extra.get(self.command, [p.b_path])]
        arguments += ["--device", self.device, "--json", "--output", out / "result.npy"]
        done = subprocess.run(arguments, capture_output=True, text=True, timeout=timeout)
        if done.returncode != 0:
            refusal = next((word for word in ("singular", "ill-conditioned") if word in done.stderr), None)
            if done.returncode == 1 and self.command == "solve" and refusal and p.ranks()[0] < p.n:
                return f"refused as {refusal}"
            raise Wrong(f"exit status {done.returncode}: {done.stderr.strip()}")
        report = json.loads(done.stdout)
        self.error = JUDGES[self.command](p, out, report) / (p.n * EPS)
        reported = float(report["residual"]) / (p.n * EPS)
        note = f"error {self.error:8.2e}  reported {reported:8.2e}  {report['seconds']:7.3f} s"
        note += f"  rank {report['rank']}" if "rank" in report else f"  rcond {report['rcond']:.1e}"
        if not (self.error < LIMIT and reported < LIMIT):
            raise Wrong(note)
        return note


def fits(problem: Problem, command: str) -> bool:
    return {"solve": problem.square, "eigh": problem.hermitian}.get(command, True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("folder", type=Path, help="holds the .mtx files, or a folder `matrices` of them")
    parser.add_argument("devices", nargs="+", metavar="device")
    parser.add_argument("--jobs", type=int, default=max(2, CORES * 3 // 8), help="cases that run at once")
    parser.add_argument("--only", default="", help="run the matrices whose names hold this")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one command")
    args = parser.parse_args()
    folder = args.folder / "matrices" if (args.folder / "matrices").is_dir() else args.folder
    paths = [p for p in sorted(folder.glob("*.mtx")) if args.only in p.stem and not p.stem.endswith("_rhs1")]
    if not paths:
        parser.error(f"{folder} holds no such .mtx file")

    start = time.monotonic()
    print(f"Errors are in units of n·eps, and must be under {LIMIT}.")
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(args.jobs) as pool:
        scratch = Path(name)
        # The largest go first, so that none is left running alone at the end.
        problems = sorted((Problem(path, scratch) for path in paths), key=lambda p: -p.a.size)
        cases = [Case(p, c, d) for p in problems for c in JUDGES if fits(p, c) for d in args.devices]
        work = [pool.submit(p.spectrum) for p in problems[:2]]
        work += [pool.submit(case.run, args.binary.resolve(), scratch, args.timeout) for case in cases]
        for future in work:
            future.result()

    for device in args.devices:
        for command in JUDGES:
            measured = [c for c in cases if (c.device, c.command) == (device, command) and c.error is not None]
            if measured:
                worst = max(measured, key=lambda case: case.error or 0.0)
                print(f"worst  {device:7} {command:5} {worst.problem.path.stem:23} error {worst.error:8.2e}")
    failed = sum(not case.passed for case in cases)
    print(f"{len(cases) - failed} passed, {failed} failed, in {time.monotonic() - start:.0f} s")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
