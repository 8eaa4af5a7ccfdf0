#!/usr/bin/env python3
"""A whole worker, which times zlib. docs/reference/workers.md explains it."""
import json
import os
import random
import statistics
import sys
import timeit
import zlib

WORKLOAD = {
    "name": "zlib", "description": "Compression of random DNA", "problem_version": 1,
    "variants": [{"name": "python", "revision": 1}],
    "parameters": [{"name": "size", "type": "PARAMETER_TYPE_SIZE", "minimum": 1, "maximum": 2**30}],
    "metrics": [{"name": "bytes_per_s", "unit": "B/s", "direction": "DIRECTION_HIGHER_IS_BETTER"}]}


def emit(**event: object) -> None:
    os.write(3, json.dumps(event).encode() + b"\n")


def measure(size: int) -> dict[str, object]:
    data = bytes(random.Random(1).choices(b"ACGT", k=size))
    times = timeit.repeat(lambda: zlib.compress(data), number=1, repeat=10)
    right, median = zlib.decompress(zlib.compress(data)) == data, statistics.median(times)
    return {"status": "RESULT_STATUS_OK", "metrics": {"bytes_per_s": size / median},
            "timing": {"median_s": median, "min_s": min(times), "sample_count": len(times)},
            "samples": {"seconds": times},
            "validation": {"checks": [{"name": "round_trip", "passed": right}]}}


if sys.argv[1] == "describe":
    emit(description={"protocol_version": 1, "backend": "cpu", "devices": [{"locator": "*"}],
                      "workloads": [WORKLOAD]})
else:
    for index, case in enumerate(json.load(sys.stdin)["cases"]):
        params = {"size": "262144"} | case["params"]
        if sys.argv[1] == "plan":
            emit(planned={"request_index": index, "resolved": {"params": params}})
        else:
            emit(started=index)
            emit(result=measure(int(params["size"])))
