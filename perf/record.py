"""Runs the benchmarks once on a GPU, and prints their JSON with the driver and the commit in each workload.

Usage: record.py EIDER COMMIT [OPTION...] > h100.json, where the options go to `eider bench`.
"""

import json
import subprocess
import sys


def main():
    eider, commit, *options = sys.argv[1:]
    drivers = subprocess.check_output(
        ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"], text=True
    )
    results = json.loads(
        subprocess.check_output([eider, "bench", "--json", "--device", "gpu", *options])
    )
    origin = {"driver": drivers.split()[0], "commit": commit}
    print(json.dumps({name: origin | figures for name, figures in results.items()}, indent=2))


if __name__ == "__main__":
    main()
