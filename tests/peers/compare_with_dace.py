"""compare_with_dace.py LOOPWRIGHT [CASE...]

Runs each case in the installed DaCe, in `loopwright run`, as Loopwright's export in DaCe, and as
that export in `loopwright run`. All results must be equal bit for bit. Writes to the working
directory. DaCe's generated code for all cases is compiled as one translation unit, since parsing
its headers takes most of a compilation's time.
"""
import ctypes
import dataclasses
import os
import pathlib
import re
import subprocess
import sys
import warnings

warnings.simplefilter("ignore")
import dace
import numpy as np
from dace import Memlet

IS_VERSION_1 = dace.__version__.startswith("1.")
ROTATION = 1 if IS_VERSION_1 else -1  # DaCe 1 reads x[-1] for x[(0 - 1) % N].
N, M = dace.symbol("N"), dace.symbol("M")
UNSIGNED_SIZE = dace.symbol("U", dace.uint32)
f64, f32, i64, u32 = dace.float64, dace.float32, dace.int64, dace.uint32
INTEGERS = np.array([-7, -1, 3, 7, 4], np.int64)
REALS = np.array([0.5, -1.7, 256.0, 2.3, 0.0])
SINGLES = np.array([2, 3, 5, 7.3, 0.1], np.float32)


@dataclasses.dataclass
class Case:
    graph: dace.SDFG
    steps: str
    values: dict  # Symbols and inputs by name. Other arrays start as zeros.
    is_lifted_whole: bool = True
    expected_attributes: dict = dataclasses.field(default_factory=dict)  # In the export, by array.
    call_count: int = 1


def add_elementwise_map(graph, inputs, outputs):
    """Adds `name[i] = code` for each of `outputs`, which maps name to (dtype, code)."""
    for name, values in inputs.items():
        graph.add_array(name + "s", [N], dace.typeclass(values.dtype.type))
    state = graph.add_state()
    entry, exit_node = state.add_map("elements", {"i": "0:N"})
    for name, (dtype, code) in outputs.items():
        graph.add_array(name, [N], dtype)
        used_inputs = [symbol for symbol in inputs if re.search(rf"\b{symbol}\b", code)]
        tasklet = state.add_tasklet(name, set(used_inputs), {"o"}, code if "o =" in code else "o = " + code)
        for symbol in used_inputs:
            state.add_memlet_path(state.add_read(symbol + "s"), entry, tasklet, dst_conn=symbol, memlet=Memlet(f"{symbol}s[i]"))
        if not used_inputs:
            state.add_nedge(entry, tasklet, Memlet())
        state.add_memlet_path(tasklet, exit_node, state.add_write(name), src_conn="o", memlet=Memlet(f"{name}[i]"))
    return {name + "s": values for name, values in inputs.items()}


def make_tasklets():
    graph = dace.SDFG("tasklets")
    graph.add_symbol("seed", u32)
    graph.add_constant("tenth", 0.1, dace.data.Scalar(f32))
    inputs = {"a": INTEGERS, "d": np.array([2, -3, -2, 4, 4], np.int64), "x": REALS, "s": SINGLES,
              "u": np.array([1, 4e9, 3, 70000, 0], np.uint32), "b": np.array([1, 0, 1, 1, 0], bool),
              "c": np.array([-100, 12, 7, 127, 1], np.int8), "k": np.array([3, -1, 0, 2, 5], np.int32)}
    integer_codes = [
        "a // 2", "a // d", "a % 3", "a % d", "a / 2", "Mod(a, 3)", "Mod(a, d)", "py_mod(a, d)", "py_floor(a, d)",
        "int_floor(a, 2)", "int_ceil(a, 2)", "(i - 3) // 2", "(i - 3) % 2", "Mod(i - 3, 4)", "a ** 21", "a ** -1", "a ** 0",
        "a ** dace.int64(21)", "a ** 3.0", "c ** 2", "u ** 3", "(k + 2) ** k", "(dace.uint32(i) * dace.uint32(2654435761)) >> 16",
        "(i * 2654435761) >> 16", "-2654435761 * i", "(seed * seed) >> 8", "seed - 100001 - i", "u + u", "abs(u)", "-u // 3",
        "dace.int64(N) * 1000000000", "dace.int64(1) << (i % 8 + 35)", "dace.int8(i * 100)", "a < u", "k < u", "b + b", "a < d < 1",
        "Max(k, x)", "math.sqrt(k + 5)", "t = a > 0\nt = t + 1\no = t"]
    if not IS_VERSION_1:
        integer_codes += ["PyMod(a, 3)", "PyMod(a, -3)", "PyMod(a, d)", "CMod(a, d)", "FtnMod(a, 3)", "FtnModulo(a, d)", "PyMod(i - 2, N)"]
    real_codes = ["x // 0.3", "py_mod(x, 0.25)", "(x + 1) ** -3", "x ** 11", "s ** 0.5 + s", "s ** -0.5", "s ** 1.5", "s ** 3", "sqrt(s) + s",
                  "tanh(s) * s", "math.tanh(s) * s", "floor(s) / 3", "tenth * s", "b", "fmax(s, x)", "min(x, inf)"]
    outputs = {f"integer{index}": (i64, code) for index, code in enumerate(integer_codes)}
    outputs |= {f"real{index}": (f64, code) for index, code in enumerate(real_codes)}
    outputs |= {f"flag{index}": (dace.bool_, code) for index, code in enumerate(["x", "a * 256", "~b", "b + b", "not b"])}
    return Case(graph, "stripmine S0.i 2", add_elementwise_map(graph, inputs, outputs) | {"N": 5, "seed": 100000})


@dace.program
def operators(a: i64[N], x: f64[N], s: f32[N], q: i64[N], r: i64[N], both: f64[N], root: f32[N], shifted: f64[N],
              selected: f64[N], evens: f64[N], any_true: dace.bool_[1]):
    q[:] = a // 2 + a ** 21
    r[:] = a % 3
    both[:] = (x > 0) + (a > 0)
    root[:] = s ** 0.5 + np.exp(s)
    selected[:] = np.where(a > 0, x, both)
    any_true[0] = np.max(a > 100)
    for i in dace.map[0:N // 2]:
        evens[i] = x[2 * i]  # DaCe 1 gives this map the memlet x[0:N // 2].
    for i in dace.map[0:N]:
        shifted[i] = x[(i + ROTATION) % N]


@dace.program
def nested(x: f64[N], rectified: f64[N], half: f64[N], prefix: f64[N]):
    for i in dace.map[0:N]:
        if x[i] > 0:
            rectified[i] = x[i]
        else:
            rectified[i] = -1
    for i in dace.map[1:3]:
        if x[i] < 1:
            half[i] = x[i]
    for i in dace.map[0:N]:
        for j in range(i + 1):
            prefix[i] = prefix[i] + x[j]


@dace.program
def accumulate_row(row: f64[M - 1], total: f64[M - 1]):
    for j in range(1, M - 1):
        total[j] = total[j - 1] + row[j]


@dace.program
def sliced_call(A: f64[N, M], B: f64[N, M]):
    for i in dace.map[1:N]:
        accumulate_row(A[i - 1, 1:], B[i, :-1])


@dace.program
def unsigned_size(x: f64[UNSIGNED_SIZE], y: f64[UNSIGNED_SIZE]):
    for i in range(1, UNSIGNED_SIZE - 1):
        y[i] = x[i + 1] - y[i - 1]
    y[:] = y + x


@dace.program
def carried_while(A: f64[N, M], steps: i64[N]):
    for i, j in dace.map[0:N, 0:M]:
        A[i, j] = A[i, j] * 3
    for i in dace.map[1:N]:
        while A[i, 1] > 1:
            A[i, 1] = A[i, 1] / 2
            steps[i] = (steps[i] - 3) // 2


def make_strides():
    graph = dace.SDFG("strides")
    graph.add_symbol("LD", dace.int32)
    graph.add_array("fortran", [N, M], f64, strides=[1, N])
    graph.add_array("padded", [N, M], f64, strides=[dace.symbol("LD"), 1])
    graph.add_array("spaced", [N, M], f64, strides=[2, 2 * N + 1])
    graph.add_array("aligned", [N, M], f64, strides=[8 * dace.symbolic.int_ceil(M, 8), 1])
    graph.add_array("cube", [2, N, M], f64, strides=[M + 2, 2 * (M + 2), 1])
    graph.add_transient("buffer", [N, M], f64, strides=[1, N + 3], total_size=(N + 3) * M + 5, storage=dace.StorageType.CPU_Heap)
    graph.arrays["buffer"].start_offset = 5
    state = None
    for inputs, code, output in [("fortran[i, j] padded[i, j]", "a + 100 * b", "buffer[i, j]"),
                                 ("buffer[N - 1 - i, j] spaced[i, j]", "a - b + j", "aligned[i, j]"),
                                 ("aligned[i, j] cube[0, i, j]", "a * b", "cube[1, i, j]"),
                                 ("buffer[i, j] cube[1, i, M - 1 - j]", "a + b", "spaced[i, j]")]:
        state = graph.add_state_after(state) if state else graph.add_state()
        memlets = dict(zip("ab", map(Memlet, re.findall(r"\w+\[.*?\]", inputs))))
        state.add_mapped_tasklet("step", {"i": "0:N", "j": "0:M"}, memlets, "o = " + code, {"o": Memlet(output)}, external_edges=True)
    grid = np.arange(12.0).reshape(3, 4)
    values = {"N": 3, "M": 4, "LD": 7, "fortran": np.asfortranarray(grid), "padded": grid ** 2, "spaced": -grid,
              "cube": np.arange(24.0).reshape(2, 3, 4)}
    attributes = {"buffer": {"start_offset": 5, "storage": dace.StorageType.CPU_Heap, "strides": (1, N + 3)}}
    return Case(graph, "reorder S0.j S0.i; tile S3.i=2 S3.j=3", values, expected_attributes=attributes)


def make_lifetimes():
    """`kept` sums `A` over all calls, and `shared` carries a value from one iteration to the next."""
    graph = dace.SDFG("lifetimes")
    for name in "AB":
        graph.add_array(name, [5], f64, may_alias=True)
    graph.add_symbol("call", dace.int32)
    graph.add_transient("kept", [5], f64, lifetime=dace.AllocationLifetime.Persistent)
    graph.add_transient("shared", [2], f64, lifetime=dace.AllocationLifetime.SDFG)
    state = graph.add_state()
    state.add_mapped_tasklet("sum", {"i": "0:5"}, {"a": Memlet("A[i]"), "k": Memlet("kept[i]")},
                             "o = a + k if call > 0 else a", {"o": Memlet("kept[i]")}, external_edges=True)
    state = graph.add_state_after(state)
    entry, exit_node = state.add_map("scan", {"j": "0:5"}, schedule=dace.ScheduleType.Sequential)
    add = state.add_tasklet("add", {"k", "s"}, {"o"}, "o = k + s if j > 0 else k")
    copy = state.add_tasklet("copy", {"s"}, {"o"}, "o = s")
    before, after = state.add_read("shared"), state.add_access("shared")
    state.add_nedge(entry, before, Memlet())
    state.add_edge(before, None, add, "s", Memlet("shared[1]"))
    state.add_memlet_path(state.add_read("kept"), entry, add, dst_conn="k", memlet=Memlet("kept[j]"))
    state.add_edge(add, "o", after, None, Memlet("shared[1]"))
    state.add_edge(after, None, copy, "s", Memlet("shared[1]"))
    state.add_memlet_path(copy, exit_node, state.add_write("B"), src_conn="o", memlet=Memlet("B[j]"))
    attributes = {"A": {"may_alias": True}, "kept": {"lifetime": dace.AllocationLifetime.Persistent, "transient": True},
                  "shared": {"lifetime": dace.AllocationLifetime.SDFG}}
    return Case(graph, "parallel i; stripmine j 2", {"A": REALS}, expected_attributes=attributes, call_count=2)


def make_zeroed_data():
    """`sums` is zeroed once and `row` in each iteration. `A` and `sums` are indexed from 1."""
    graph = dace.SDFG("zeroed_data")
    graph.add_array("A", [N, M], f64, offset=[-1, -1])
    graph.add_array("columns", [M], f64)
    graph.add_array("rows", [N], f64)
    graph.add_transient("sums", [M], f64, offset=[-1])
    graph.add_scalar("row", f64, transient=True)
    state = graph.add_state()
    sums = state.add_access("sums")
    sums.setzero = True
    state.add_mapped_tasklet("add", {"j": "1:M + 1", "i": "1:N + 1"}, {"a": Memlet("A[i, j]")}, "o = a", {"o": Memlet("sums[j]", wcr="lambda x, y: x + y")},
                             schedule=dace.ScheduleType.Sequential, output_nodes={"sums": sums}, external_edges=True, propagate=False)
    state.add_mapped_tasklet("halve", {"k": "0:M"}, {"s": Memlet("sums[k + 1]")}, "o = s / 2", {"o": Memlet("columns[k]")},
                             input_nodes={"sums": sums}, external_edges=True, propagate=False)
    state = graph.add_state_after(state)
    outer_entry, outer_exit = state.add_map("outer", {"p": "0:N"})
    inner_entry, inner_exit = state.add_map("inner", {"q": "0:M"}, schedule=dace.ScheduleType.Sequential)
    add, negate = state.add_tasklet("add", {"a"}, {"o"}, "o = a"), state.add_tasklet("negate", {"r"}, {"o"}, "o = -r")
    row = state.add_access("row")
    row.setzero = True
    state.add_memlet_path(state.add_read("A"), outer_entry, inner_entry, add, dst_conn="a", memlet=Memlet("A[p + 1, q + 1]"))
    state.add_memlet_path(add, inner_exit, row, src_conn="o", memlet=Memlet("row[0]", wcr="lambda x, y: x + y"))
    state.add_edge(row, None, negate, "r", Memlet("row[0]"))
    state.add_memlet_path(negate, outer_exit, state.add_write("rows"), src_conn="o", memlet=Memlet("rows[p]"))
    dace.sdfg.propagation.propagate_memlets_sdfg(graph)
    return Case(graph, "reorder S1.i S1.j; stripmine q 2", {"N": 4, "M": 5, "A": GRID})


@dace.program
def product(A: f64[N, M], B: f64[M, N], C: f64[N, N]):
    for t in range(2):
        for i, j in dace.map[0:N, 0:N]:
            for k in range(M):
                C[i, j] += A[i, k] * B[k, j]
        A[:] = A + 1


@dace.program
def packed_panel(A: f64[N, M], B: f64[M, N], C: f64[N, N]):
    for i, j in dace.map[0:N, 0:N]:
        for k in range(M):
            C[i, j] += A[i, k] * B[k, j]


@dace.program
def two_results(A: f64[N, M]):
    unchanged = np.zeros((N,), np.float64)
    filtered = np.zeros((N,), np.float64)
    for i in range(N):
        for k in range(M):
            filtered[i] = filtered[i] * 0.5 + A[i, k]
    return unchanged, filtered


GRID = np.arange(20.0).reshape(4, 5)
CASE_FACTORIES = {
    "tasklets": make_tasklets,
    "operators": lambda: Case(operators.to_sdfg(), "parallel S0.i0", {"N": 5, "a": INTEGERS, "x": REALS, "s": SINGLES}),
    "nested": lambda: Case(nested.to_sdfg(), "stripmine S0.i 2", {"N": 5, "x": REALS}),
    "sliced_call": lambda: Case(sliced_call.to_sdfg(simplify=False), "reverse S0.i", {"N": 4, "M": 5, "A": GRID, "B": -GRID}),
    "unsigned_size": lambda: Case(unsigned_size.to_sdfg(), "shift S0.i -4; stripmine S0.i 3", {"U": 5, "x": REALS}),
    "carried_while": lambda: Case(carried_while.to_sdfg(), "reorder S0.j S0.i", {"N": 4, "M": 5, "A": GRID}, is_lifted_whole=False),
    "product": lambda: Case(product.to_sdfg(), "tile S0.j=3 S0.k=4; jam S0.i 2; reorder S0.k S0.j; vectorize S0.j 2; pack B S0.k_t",
                            {"N": 4, "M": 5, "A": GRID, "B": GRID.reshape(5, 4)}),
    "packed_panel": lambda: Case(packed_panel.to_sdfg(), "tile S0.k=4 S0.j=3; reorder S0.k_t S0.j_t S0.i S0.j S0.k; pack B S0.j_t",
                                 {"N": 4, "M": 5, "A": GRID, "B": GRID.reshape(5, 4)}),
    "two_results": lambda: Case(two_results.to_sdfg(), "parallel i", {"N": 4, "M": 5, "A": GRID}),
    "zeroed_data": make_zeroed_data,
    "strides": make_strides,
    "lifetimes": make_lifetimes,
}


def run_loopwright(*arguments):
    process = subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, text=True)
    if process.returncode != 0:
        sys.exit(f"loopwright {arguments} exits with {process.returncode}:\n{process.stdout}{process.stderr}")


def compile_graphs(graphs):
    """A library with a function `call_NAME` for each graph. It keeps DaCe's state between calls."""
    source = "#include <dace/dace.h>\n"
    for graph in graphs:
        code = re.sub(r"^#include .*", "", graph.generate_code()[0].clean_code, flags=re.MULTILINE)
        signature, = re.findall(rf"void __program_{graph.name}\(\w+ \*__state, (.*)\)", code)
        init_signature, = re.findall(rf"\*__dace_init_{graph.name}\((.*)\)", code)
        arguments, init_arguments = (", ".join(re.findall(r"(\w+)(?:,|$)", text)) for text in (signature, init_signature))
        source += f"""namespace {graph.name}_code {{
{code}
extern "C" void call_{graph.name}({signature}) {{
    static auto* state = __dace_init_{graph.name}({init_arguments});
    __program_{graph.name}(state, {arguments});
}}
}}
"""
    pathlib.Path("graphs.cpp").write_text(source)
    include_directory = pathlib.Path(dace.__file__).parent / "runtime/include"
    subprocess.run(["g++-12", "-std=c++20", "-w", "-fopenmp", "-ffp-contract=off", "-fPIC", "-shared", f"-I{include_directory}",
                    "graphs.cpp", "-o", "graphs.so"], check=True)
    return ctypes.CDLL(os.path.abspath("graphs.so"))


def allocate_arrays(case):
    """The arguments of the case's graph, in their declared layout and with their initial values."""
    symbols = {name: value for name, value in case.values.items() if isinstance(value, int)}
    arrays = {}
    for name, descriptor in case.graph.arrays.items():
        if not descriptor.transient:
            shape, strides = ([int(dace.symbolic.evaluate(size, symbols)) for size in sizes] for sizes in (descriptor.shape, descriptor.strides))
            memory = np.zeros(1 + np.dot(shape, strides), descriptor.dtype.type)
            arrays[name] = np.lib.stride_tricks.as_strided(memory, shape, [stride * memory.itemsize for stride in strides])
            arrays[name][...] = case.values.get(name, 0)
    return arrays


def run_in_dace(library, graph, case):
    arrays = allocate_arrays(case)
    for call in range(case.call_count):
        values = case.values | {"call": call}
        getattr(library, "call_" + graph.name)(*(
            ctypes.c_void_p(arrays[name].ctypes.data) if name in arrays else descriptor.dtype.as_ctypes()(values[name])
            for name, descriptor in graph.arglist().items()))
    return arrays


def run_in_loopwright(path, case):
    """Each call's outputs, which include persistent data, are the next call's inputs."""
    directory = pathlib.Path(path.stem + "_data")
    directory.mkdir(exist_ok=True)
    arrays = allocate_arrays(case)
    for name, values in (arrays | case.values).items():
        np.save(directory / f"{name}.npy", values)
    for call in range(case.call_count):
        np.save(directory / "call.npy", call)
        outputs = pathlib.Path(f"{path.stem}_call{call}")
        run_loopwright("run", path, "--inputs", directory, "--outputs", outputs)
        directory = outputs
    return {name: np.load(directory / f"{name}.npy") for name in arrays}


def main():
    cases = {name: CASE_FACTORIES[name]() for name in sys.argv[2:] or CASE_FACTORIES}
    exports = {}
    for name, case in cases.items():
        case.graph.save(f"{name}.sdfg")
        run_loopwright("export", f"{name}.sdfg", "--steps", case.steps, "--no-timing", "-o", f"{name}_export.sdfg")
        exports[name] = dace.SDFG.from_file(f"{name}_export.sdfg")
        exports[name].name += "_export"
    library = compile_graphs([case.graph for case in cases.values()] + list(exports.values()))

    failures = []
    for name, case in cases.items():
        expected = run_in_dace(library, case.graph, case)
        results = {"the export in DaCe": run_in_dace(library, exports[name], case)}
        if case.is_lifted_whole:
            results["run"] = run_in_loopwright(pathlib.Path(f"{name}.sdfg"), case)
            results["run of the export"] = run_in_loopwright(pathlib.Path(f"{name}_export.sdfg"), case)
        failures += [f"{name}: {method} gives {array} = {actual[array].tolist()}, and DaCe {expected[array].tolist()}"
                     for method, actual in results.items() for array in expected
                     if not np.array_equal(actual[array], expected[array])]
        failures += [f"{name}: the export has {array}.{key} = {getattr(exports[name].arrays[array], key)}, not {value}"
                     for array, attributes in case.expected_attributes.items() for key, value in attributes.items()
                     if getattr(exports[name].arrays[array], key) != value]
    print("\n".join(failures) or f"DaCe {dace.__version__}: all {len(cases)} cases agree")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
