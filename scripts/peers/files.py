"""The files that both sides read, as the peers write them, and the peers' twin of benches/peers/files.rs."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from rows import Group
from timing import Outcome, Peer


def prepared(group: Group, folder: Path) -> Group:
    """The group with the path of its file in place of the file's description, if it reads one."""
    if group.work != "read":
        return group
    return replace(group, sizes=[{"path": str(write(folder, **file))} for file in group.sizes])


def write(folder: Path, name: str, rows: int, cols: int, order: str = "C", density: float = 1.0) -> Path:
    import numpy as np

    path, random = folder / name, np.random.default_rng(0)
    a = np.asarray(random.random((rows, cols)), order=order)
    if path.suffix == ".npy":
        np.save(path, a)
    elif path.suffix == ".csv":
        np.savetxt(path, a, fmt="%.17g", delimiter=",")
    else:
        from scipy import io, sparse

        io.mmwrite(path, a if density == 1.0 else sparse.coo_array(a * (random.random(a.shape) < density)))
    return path


def read(peer: Peer, path: str) -> Outcome:
    def market() -> Any:
        a = peer.xp.io.mmread(path, spmatrix=False)
        return a.toarray() if peer.xp.sparse.issparse(a) else a

    readers = {".npy": lambda: peer.xp.load(path), ".csv": lambda: peer.xp.loadtxt(path, delimiter=","), ".mtx": market}
    seconds, a = peer.best(readers[Path(path).suffix])
    return seconds, float(a.mean() + a[-1].mean())
