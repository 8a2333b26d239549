#!/usr/bin/env python3
"""Writes resources/examples/residual-layer.sdfg. Run it from the project's root, with DaCe 1.0."""
import json

import dace

N = dace.symbol("N")


@dace.program
def residual_layer(X: dace.float32[N, N], W: dace.float32[N, N], bias: dace.float32[N]):
    H = dace.define_local([N, N], dace.float32)
    for i, j in dace.map[0:N, 0:N]:
        with dace.tasklet:
            b << bias[j]
            h >> H[i, j]
            h = b
    for i, j, k in dace.map[0:N, 0:N, 0:N]:
        with dace.tasklet:
            x << X[i, k]
            w << W[k, j]
            h >> H(1, lambda a, b: a + b)[i, j]
            h = x * w
    for i, j in dace.map[0:N, 0:N]:
        with dace.tasklet:
            x << X[i, j]
            h << H[i, j]
            y >> X[i, j]
            y = x + max(h, 0)


def strip_directories(value):
    if isinstance(value, list):
        return [strip_directories(item) for item in value]
    if isinstance(value, dict):
        return {key: "residual_layer.py" if key == "filename" and item else strip_directories(item)
                for key, item in value.items()}
    return value


with open("resources/examples/residual-layer.sdfg", "w") as file:
    graph = json.loads(dace.serialize.dumps(residual_layer.to_sdfg().to_json(hash=True)))
    json.dump(strip_directories(graph), file)
