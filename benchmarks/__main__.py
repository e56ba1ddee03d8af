"""Prints each figure of speed and cost beside its baseline from the same run."""

import argparse
import os
import platform
import time
from pathlib import Path

from benchmarks.support.figures import heading
from benchmarks.support.run import run_apart

NAMES = ("wait", "tokens", "cpu", "flat", "stored", "search", "town", "crowd", "start", "cluster")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}. Default: all")
    parser.add_argument("--quick", action="store_true", help="small sizes, to which the targets do not apply")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the large databases here, for the next run")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"there is no benchmark '{unknown[0]}'. Choose from: {', '.join(NAMES)}")

    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    print(heading(), flush=True)
    for name in options.names or NAMES:
        began = time.monotonic()
        title, figures = run_apart(name, options.quick, options.keep)
        print(f"\n{name}: {title} [{time.monotonic() - began:.0f} s]")
        print(*(figure.row(judged=not options.quick) for figure in figures), sep="\n", flush=True)


if __name__ == "__main__":
    main()
