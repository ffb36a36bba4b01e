"""The peers' twins of benches/peers/algebra.rs. Each peer gets its inputs in row order, which is its own."""

from __future__ import annotations

from typing import Any

from timing import Outcome, Peer, noise


def centred(rows: int, cols: int, seed: float) -> Any:
    return noise(rows * cols, seed).sub_(0.5).reshape(cols, rows).T.contiguous()


def general(n: int, rows: int = 1, repeats: int = 1, digits: int = 1) -> Any:
    a = centred(max(rows, n), n // repeats, 0.0)
    a = a if repeats == 1 else a.repeat_interleave(repeats, 1)
    return a if digits == 1 else a @ graded(n, digits)


def graded(n: int, digits: int) -> Any:
    import torch

    # Orthant's R has a positive diagonal, which settles the signs of Q.
    u, v = (q * r.diagonal().sign() for q, r in (torch.linalg.qr(centred(n, n, seed)) for seed in (0.0, 0.5)))
    return (u * torch.logspace(0, -digits, n, dtype=u.dtype, device=u.device)) @ v.T


def symmetric(a: Any, shift: float = 0.0) -> Any:
    a = (a + a.mT).contiguous()
    a.diagonal(0, -2, -1).add_(shift)
    return a


def general_items(count: int, n: int) -> Any:
    return noise(count * n * n, 0.0).sub_(0.5).reshape(count, n, n).mT.contiguous()


def items(count: int, n: int) -> Any:
    return symmetric(general_items(count, n), n)


def total(x: Any) -> Any:
    return x.abs().sum()


def norm(x: Any) -> Any:
    return x.norm()


def factor_cholesky(peer: Peer, a: Any) -> Any:
    # JAX would first average the triangles.
    return peer.xp.linalg.cholesky(a, **({"symmetrize_input": False} if peer.name == "JAX" else {}))


def factor_eigh(peer: Peer, a: Any) -> Any:
    return tuple(peer.xp.linalg.eigh(a, **({"symmetrize_input": False} if peer.name == "JAX" else {})))


def factor_qr(peer: Peer, a: Any) -> Any:
    q, r = peer.xp.linalg.qr(a)
    return r, q


def factor_svd(peer: Peer, a: Any) -> Any:
    u, s, vh = peer.xp.linalg.svd(a, full_matrices=False)
    return s, u, vh


def scipy_linalg(peer: Peer) -> Any:
    return __import__({"CuPy": "cupyx", "JAX": "jax"}[peer.name] + ".scipy.linalg", fromlist=["linalg"])


def gemm(peer: Peer, n: int, calls: int = 1) -> Outcome:
    return peer.time(lambda a: a @ a, [general(n)], norm, calls)


def split_gemm(peer: Peer, n: int) -> Outcome:
    a, b = (general(n) * (noise(n, 0.25) * 27.7).exp()[:, None]).float(), centred(n, n, 0.5).float()
    exact = a.double() @ b.double()
    return peer.time(lambda a, b: a @ b, [a, b], lambda c: ((c - exact).norm(dim=1) / exact.norm(dim=1)).max())


def lu(peer: Peer, n: int) -> Outcome:
    factor = (peer.xp.linalg if peer.name == "PyTorch" else scipy_linalg(peer)).lu_factor
    return peer.time(lambda a: tuple(factor(a)), [general(n)], lambda lu: lu.diagonal().abs().log().sum())


def cholesky(peer: Peer, n: int) -> Outcome:
    return peer.time(lambda a: factor_cholesky(peer, a), [symmetric(general(n), n)], lambda l: 2 * l.diagonal().log().sum())


def qr_r(peer: Peer, n: int) -> Outcome:
    def factor(a: Any) -> Any:
        result = peer.xp.linalg.qr(a, mode="r")
        return result[1] if peer.name == "PyTorch" else result

    return peer.time(factor, [general(n)], lambda r: total(r.diagonal()))


def qr(peer: Peer, n: int, rows: int, digits: int = 1) -> Outcome:
    return peer.time(lambda a: factor_qr(peer, a), [general(n, rows, digits=digits)], lambda r: total(r.diagonal()))


def eigh(peer: Peer, n: int) -> Outcome:
    return peer.time(lambda a: factor_eigh(peer, a), [symmetric(general(n))], total)


def eigvalsh(peer: Peer, n: int) -> Outcome:
    return peer.time(peer.xp.linalg.eigvalsh, [symmetric(general(n))], total)


def svd(peer: Peer, n: int, rows: int = 1, repeats: int = 1, digits: int = 1) -> Outcome:
    return peer.time(lambda a: factor_svd(peer, a), [general(n, rows, repeats, digits)], total)


def graded_svd(peer: Peer, n: int) -> Outcome:
    return peer.time(lambda a: factor_svd(peer, a), [graded(n, 15)], total)


def cholesky_inv(peer: Peer, n: int) -> Outcome:
    import torch

    def invert(l: Any) -> Any:
        if peer.name == "PyTorch":
            return torch.cholesky_inverse(l)
        inverse = scipy_linalg(peer).solve_triangular(l, peer.xp.eye(n), lower=True)
        return inverse.T @ inverse

    return peer.time(invert, [torch.linalg.cholesky(symmetric(general(n), n)).contiguous()], norm)


def lstsq(peer: Peer, n: int, rows: int, digits: int = 1) -> Outcome:
    return peer.time(lambda a, b: peer.xp.linalg.lstsq(a, b, rcond=None)[0], [general(n, rows, digits=digits), noise(rows, 0.5)[:, None]], norm)


def batch_solve(peer: Peer, count: int, n: int) -> Outcome:
    return peer.time(peer.xp.linalg.solve, [items(count, n), noise(count * n, 0.5).reshape(count, n, 1)], total)


def batch_cholesky(peer: Peer, count: int, n: int) -> Outcome:
    return peer.time(lambda a: factor_cholesky(peer, a), [items(count, n)], total)


def batch_inv(peer: Peer, count: int, n: int) -> Outcome:
    return peer.time(peer.xp.linalg.inv, [items(count, n)], total)


def batch_qr(peer: Peer, count: int, n: int) -> Outcome:
    return peer.time(lambda a: factor_qr(peer, a), [items(count, n)], total)


def batch_eigh(peer: Peer, count: int, n: int) -> Outcome:
    return peer.time(lambda a: factor_eigh(peer, a), [items(count, n)], norm)


def batch_svd(peer: Peer, count: int, n: int) -> Outcome:
    return peer.time(lambda a: factor_svd(peer, a), [general_items(count, n)], total)
