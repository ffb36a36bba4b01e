"""The peers, and how they are timed. Orthant is timed alike, in benches/peers/main.rs."""

from __future__ import annotations

import functools
import math
import os
import time
from dataclasses import dataclass
from typing import Any, Callable

LEAST_SECONDS = 0.1
LEAST_RUNS = 3
ENOUGH_SECONDS = 0.5

# The shortest time in seconds, and the number that must match Orthant's.
Outcome = tuple[float, float]


@dataclass
class Peer:
    """A library. Inputs are made and results are judged in PyTorch, which shares memory with the others."""

    name: str
    version: str = ""
    # Its namespace in the style of NumPy.
    xp: Any = None
    adopt: Callable[[Any], Any] = lambda x: x
    compile: Callable[..., Any] = lambda function, *inputs: function
    wait: Callable[[Any], Any] = lambda result: None
    # Gives back the memory that it keeps.
    release: Callable[[], Any] = lambda: None
    # The best time of another peer on the row in hand.
    to_beat: float = math.inf

    def best(self, run: Callable[[], Any]) -> tuple[float, Any]:
        """The shortest time and the last result. A long first run that is far behind another peer is not repeated."""

        def once() -> tuple[float, Any]:
            start = time.perf_counter()
            result = run()
            self.wait(result)
            return time.perf_counter() - start, result

        best, result = once()
        if best > max(1.5 * self.to_beat, self.to_beat + 1.0):
            return best, result
        begun, runs = time.perf_counter(), 0
        while time.perf_counter() - begun < (ENOUGH_SECONDS if runs < LEAST_RUNS else LEAST_SECONDS):
            del result
            seconds, result = once()
            best, runs = min(best, seconds), runs + 1
        return best, result

    def time(self, function: Callable[..., Any], inputs: list[Any], check: Callable[[Any], Any], calls: int = 1) -> Outcome:
        """Times `function` of the inputs. `check` gets its result, or the first of several."""
        import torch

        own = [self.adopt(x) for x in inputs]
        torch.cuda.synchronize()
        compiled = self.compile(function, *own)

        def run() -> Any:
            for _ in range(calls):
                result = compiled(*own)
            return result

        seconds, result = self.best(run)
        return seconds, float(check(torch.from_dlpack(result[0] if isinstance(result, tuple) else result)))


@functools.cache
def load(name: str) -> Peer:
    """Raises ImportError if the library is not installed."""
    if name == "PyTorch":
        import torch

        # Orthant's f32 is full precision too.
        torch.set_float32_matmul_precision("highest")
        torch.set_grad_enabled(False)
        return Peer(name, torch.__version__, torch, wait=lambda _: torch.cuda.synchronize(), release=torch.cuda.empty_cache)
    if name == "CuPy":
        import cupy

        wait, release = cupy.cuda.runtime.deviceSynchronize, cupy.get_default_memory_pool().free_all_blocks
        return Peer(name, cupy.__version__, cupy, cupy.from_dlpack, wait=lambda _: wait(), release=release)
    if name == "JAX":
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_default_matmul_precision", "highest")

        def ahead(function: Callable[..., Any], *inputs: Any) -> Any:
            return jax.jit(function).lower(*inputs).compile()

        return Peer(name, jax.__version__, jax.numpy, jax.numpy.from_dlpack, ahead, jax.block_until_ready)
    library = __import__(name.lower())
    return Peer(name, library.__version__, library)


def noise(length: int, seed: float) -> Any:
    """Numbers in [0, 1) on the GPU, by the formula that Orthant's side uses."""
    import torch

    return torch.arange(length, dtype=torch.float64, device="cuda").add_(seed).sin_().abs_().mul_(43758.5453).frac_()
