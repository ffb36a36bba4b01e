"""The peers' twins of benches/peers/programs.rs."""

from __future__ import annotations

from typing import Any

from timing import Outcome, Peer, noise

SEEDS = (0.25, 0.5, 0.75)


def elementwise(peer: Peer, length: int) -> Outcome:
    if peer.name == "PyTorch":
        return peer.time(lambda x, y, z: (-x * y).exp() + 2 * z - 1, [noise(length, seed) for seed in SEEDS], lambda r: r.mean())
    import numpy as np

    x, y, z = (np.abs(np.sin(np.arange(length) + seed)) * 43758.5453 % 1.0 for seed in SEEDS)
    if peer.name == "NumPy":
        seconds, result = peer.best(lambda: np.exp(-x * y) + 2 * z - 1)
    else:
        seconds, result = peer.best(lambda: peer.xp.evaluate("exp(-x * y) + 2 * z - 1", local_dict={"x": x, "y": y, "z": z}))
    return seconds, float(result.mean())


def kmeans(peer: Peer, count: int, dims: int, k: int, rounds: int) -> Outcome:
    import torch

    points = noise(count * dims, 0.0).float().reshape(dims, count).T.contiguous()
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

    return peer.best(run)


def kalman(peer: Peer, filters: int, steps: int) -> Outcome:
    import torch

    z = noise(filters * 2 * steps, 0.0).reshape(filters, steps, 2).transpose(0, 1).contiguous()
    eye = torch.eye(4, dtype=torch.float64, device=z.device)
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

    seconds, x = peer.best(run)
    return seconds, x.norm().item()


def upload(peer: Peer, length: int) -> Outcome:
    here = noise(length, 0.0).cpu().numpy()
    if peer.name == "PyTorch":
        seconds, there = peer.best(lambda: peer.xp.from_numpy(here).cuda())
    else:
        put = __import__("jax").device_put if peer.name == "JAX" else peer.xp.asarray
        seconds, there = peer.best(lambda: put(here))
    return seconds, float(there.mean())


def download(peer: Peer, length: int) -> Outcome:
    import numpy as np

    there = peer.adopt(noise(length, 0.0))
    # A JAX array remembers its copy on the host, so each run needs a new array.
    fetch = {"PyTorch": lambda: there.cpu(), "CuPy": lambda: there.get(), "JAX": lambda: np.asarray(there.copy())}
    seconds, here = peer.best(fetch[peer.name])
    return seconds, float(here.mean())
