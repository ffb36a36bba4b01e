#!/usr/bin/env python3
"""Times Orthant and its peers on the same work in one run, and writes a table of the ratios and a chart.

A GPU's peer is the fastest of PyTorch, CuPy and JAX, and the host's are NumPy, SciPy and numexpr. Each side gets the same
numbers in its own layout, allocates its results, and must give the same answer. The exit status is 1 if a target is missed,
a peer could not run or an answer differs. The tables of benches/host, against MKL and faer, follow unless --only is given.

To add a row, write its work in benches/peers and its twin here, and list it in rows.py.
"""

from __future__ import annotations

import argparse
import json
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import algebra
import chart
import files
import programs
import timing
from rows import GPU, HOST, Group

ROOT = Path(__file__).resolve().parents[2]
HEADING = "| Work | Orthant, ms | Fastest peer | Its time, ms | Ratio | Target |\n|---|--:|---|--:|--:|--:|"


def build(bench: str) -> str:
    command = ["cargo", "build", "--release", "--bench", bench, "--message-format", "json-render-diagnostics"]
    output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout
    built = [message for message in map(json.loads, output.splitlines()) if message.get("executable")]
    return next(message["executable"] for message in built if message["target"]["name"] == bench)


def key(work: str, sizes: dict[str, Any]) -> str:
    return json.dumps({"work": work, **sizes})


def is_library(peer: str) -> bool:
    return not peer.startswith("raw_")


def run_orthant(binary: str, device: str, groups: list[Group]) -> dict[str, Any]:
    """Its process has ended, and so has left the card, before a peer starts."""
    works = [(work, group) for group in groups for work in (group.work, *(p for p in group.peers if not is_library(p)))]
    keys = list(dict.fromkeys(key(work, sizes) for work, group in works for sizes in group.sizes))
    done = subprocess.run([binary, device], input="\n".join(keys), stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{binary} {device} ended with status {done.returncode}")
    return dict(zip(keys, map(json.loads, done.stdout.splitlines())))


class Comparison:
    def __init__(self, ours: dict[str, Any]) -> None:
        self.ours = ours
        self.lines: list[str] = []
        self.bars: list[tuple[str, float]] = []
        self.faults: list[str] = []
        self.versions: dict[str, str] = {}

    def say(self, line: str) -> None:
        self.lines.append(line)
        print(line, flush=True)

    def run_peer(self, name: str, work: str, sizes: dict[str, Any], to_beat: float) -> timing.Outcome:
        if not is_library(name):
            line = self.ours[key(name, sizes)]
            return line["seconds"], line["check"]
        peer = timing.load(name)
        self.versions[name], peer.to_beat = peer.version, to_beat
        try:
            return next(getattr(twins, work) for twins in (algebra, programs, files) if hasattr(twins, work))(peer, **sizes)
        finally:
            peer.release()

    def judge(self, title: str, ratio: float, target: float | None) -> str:
        """The last two cells of a row."""
        missed = target is not None and ratio < target
        if missed:
            self.faults.append(f"{title}: the target is missed")
        return f"{f'**{ratio:.2f}**' if missed else f'{ratio:.2f}'} | {target or ''} |"

    def row(self, title: str, group: Group, sizes: dict[str, Any]) -> float | None:
        ours, times = self.ours[key(group.work, sizes)], {}
        if "error" in ours:
            self.faults.append(f"{title}: {ours['error']}")
            return None
        for name in group.peers:
            try:
                times[name], check = self.run_peer(name, group.work, sizes, min(times.values(), default=math.inf))
            except Exception as error:  # Each library has its own.
                self.faults.append(f"{title}: {name} did not run: {str(error)[:200]}")
                continue
            found = math.nan if ours["check"] is None else ours["check"]
            if not (found <= check if group.tolerance is None else math.isclose(found, check, rel_tol=group.tolerance)):
                self.faults.append(f"{title}: Orthant gives {found}, and {name} {check}")
            print(f"{title}: {name} takes {times[name] * 1e3:.4g} ms and gives {check:.9g}, Orthant {found:.9g}", file=sys.stderr)
        if not times:
            return None
        name, seconds = min(times.items(), key=lambda pair: pair[1])
        ratio, name = seconds / ours["seconds"], name if is_library(name) else "our LU and solve"
        self.say(f"| {title} | {ours['seconds'] * 1e3:.4g} | {name} | {seconds * 1e3:.4g} | {self.judge(title, ratio, group.target)}")
        return ratio

    def group(self, group: Group) -> None:
        several = len(group.sizes) > 1
        titles = [f"{group.title}, n = {sizes['n']}" if several else group.title for sizes in group.sizes]
        ratios = [self.row(title, group, sizes) for title, sizes in zip(titles, group.sizes)]
        if None in ratios:
            return
        mean = geometric_mean(ratio for ratio in ratios if ratio)
        if group.mean_target:
            self.say(f"| {group.title}, geometric mean | | | | {self.judge(group.title, mean, group.mean_target)}")
        if group.charted and is_library(group.peers[0]):
            span = f", n = {group.sizes[0]['n']} to {group.sizes[-1]['n']}" if several else ""
            self.bars.append((group.title + span, mean))

    def host(self, binary: str) -> None:
        done = subprocess.run([binary, "--bench"], stdout=subprocess.PIPE, text=True, check=False)
        self.say(done.stdout)
        if done.returncode != 0 or not done.stdout:
            self.faults.append("the host's tables did not run")
        self.faults += [f"{row.split('|')[1].strip()}: the target is missed" for row in done.stdout.splitlines() if "**missed**" in row]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--device", default="cuda", choices=["cuda", "cpu", "native", "mkl"])
    parser.add_argument("--only", default="", metavar="REGEX", help="the rows whose titles match")
    parser.add_argument("--binary", help="the built benches/peers, with benches/host beside it, for a machine without cargo")
    parser.add_argument("--output", type=Path, default=ROOT / "target" / "peers", help="the folder for table.md and chart.svg")
    arguments = parser.parse_args()

    groups = [group for group in (GPU if arguments.device == "cuda" else HOST) if re.search(arguments.only, group.title)]
    if not groups:
        parser.error(f"no title matches {arguments.only!r}")
    binary = arguments.binary or build("peers")
    with tempfile.TemporaryDirectory() as folder:
        groups = [files.prepared(group, Path(folder)) for group in groups]
        comparison = Comparison(run_orthant(binary, arguments.device, groups))
        comparison.say(HEADING)
        for group in groups:
            comparison.group(group)
    engine = next(iter(comparison.ours.values()))["engine"]
    comparison.say("\n" + "; ".join([engine, *(f"{name} {version}" for name, version in comparison.versions.items())]))
    if not arguments.only:
        comparison.host(str(Path(arguments.binary).resolve().with_name("host")) if arguments.binary else build("host"))
    for fault in comparison.faults:
        comparison.say(f"- {fault}")

    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "table.md").write_text("\n".join(comparison.lines) + "\n", encoding="utf-8")
    if comparison.bars:
        picture = chart.draw("The fastest peer's time over Orthant's (geometric mean over sizes)", comparison.bars)
        (arguments.output / "chart.svg").write_text(picture, encoding="utf-8")
    return 1 if comparison.faults else 0


if __name__ == "__main__":
    sys.exit(main())
