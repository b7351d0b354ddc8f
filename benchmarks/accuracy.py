"""MASE and seconds of the models on the public tasks: python -m benchmarks.accuracy TASK [MODEL,MODEL]"""

import sys

import tccast
from benchmarks.tasks import empty_workspace, load_task
from tccast.models.catalogue import BUILT_IN

if __name__ == "__main__":
    with empty_workspace():
        dataset, options = load_task(sys.argv[1])
        models = sys.argv[2] if len(sys.argv) > 2 else [listing.name for listing in BUILT_IN]
        table = tccast.compare(dataset, models, **options).table()
        print(table[["status", "mase", "coverage_80", "seconds", "peak_mb"]].to_string(float_format="{:.3f}".format))
