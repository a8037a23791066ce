"""The C library, as `python -m knnidw.vendor` writes it, built by CMake with the C examples."""

import ctypes
import itertools
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest
from processes import run

import knnidw
from knnidw._dispatch import native

TESTS = Path(__file__).parent
DISTANCE, DENSITY, THETA, ORDERED = range(4)


class Request(ctypes.Structure):
    _fields_ = (
        ("quantity", c_int),
        ("x", c_void_p),
        ("n", c_size_t),
        ("d", c_size_t),
        ("ks", c_void_p),
        ("k_count", c_size_t),
        ("y", c_void_p),
        ("y_columns", c_size_t),
    )


class Problem(ctypes.Structure):
    _fields_ = (
        *[(name, c_void_p) for name in ("y", "x")],
        *[(name, c_size_t) for name in ("n", "d")],
        *[(name, c_void_p) for name in ("lower", "upper", "nodes", "volumes")],
        *[(name, c_size_t) for name in ("node_count", "k")],
        ("average", c_int),
        ("confidence_level", ctypes.c_double),
    )


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    directory = tmp_path_factory.mktemp("vendor") / "a new" / "folder"
    run(sys.executable, "-P", "-m", "knnidw.vendor", directory)
    return directory


@pytest.fixture(scope="module")
def programs(sources, tmp_path_factory):
    """Built with no flag about rounding or the processor, as users will build it."""
    import ninja

    build = tmp_path_factory.mktemp("build")
    generator = ["-GNinja", f"-DCMAKE_MAKE_PROGRAM={Path(ninja.BIN_DIR, 'ninja')}"]
    options = [f"-DKNNIDW_DIR={sources.as_posix()}", "-DCMAKE_BUILD_TYPE=Release"]
    if sys.platform != "win32":  # there, the default generator is the one that finds MSVC
        options += generator
    run(sys.executable, "-m", "cmake", "-S", TESTS / "c", "-B", build, *options)
    run(sys.executable, "-m", "cmake", "--build", build, "--config", "Release")
    return build / "bin"


@pytest.fixture(scope="module")
def library(programs):
    library = ctypes.CDLL(str(programs / "knnidw.library"))
    array = np.ctypeslib.ndpointer(np.float64, flags="C")
    library.knnidw_kth_distance.argtypes = [array, c_size_t, c_size_t, c_size_t, array]
    library.knnidw_density.argtypes = library.knnidw_kth_distance.argtypes
    library.knnidw_theta.argtypes = [array, array, c_size_t, c_size_t, c_size_t, array]
    library.knnidw_theta_ordered.argtypes = [array, array, c_size_t, c_size_t, array]
    library.knnidw_solve.argtypes = [POINTER(Request), c_void_p, c_void_p]
    library.knnidw_estimate.argtypes = [array, array, c_size_t, c_size_t, *[array] * 4]
    library.knnidw_integrate.argtypes = [POINTER(Problem), c_void_p, array, array]
    for name in ("status_message", "version", "instruction_set"):
        getattr(library, f"knnidw_{name}").restype = c_char_p
    return library


@pytest.fixture(scope="module")
def statuses(sources):
    listed = re.findall(r"KNNIDW_(\w+) = (\d+)", (sources / "knnidw.h").read_text())
    return {name: int(code) for name, code in listed}


def solve(library, quantity, y, x, ks, /, **changes):
    ks = np.array(ks, np.uintp)
    request = Request(
        quantity, x.ctypes.data, *x.shape, ks.ctypes.data, len(ks), y.ctypes.data, y.shape[1]
    )
    for name, value in changes.items():
        setattr(request, name, value)
    result = np.empty((len(x) if quantity < THETA else y.shape[1], len(ks)))
    return library.knnidw_solve(byref(request), None, result.ctypes.data), result


def integrate(library, y, x, **fields):
    """The status, the result's first ten members, and the weights."""
    pointers = {
        name: value.ctypes.data if isinstance(value, np.ndarray) else value
        for name, value in {"y": y, "x": x, "n": len(x), "d": x.shape[1], **fields}.items()
    }
    result, weights = np.empty(12), np.empty(len(x))
    status = library.knnidw_integrate(byref(Problem(**pointers)), None, result, weights)
    return status, result[:10], weights


def test_writes_two_files_and_replaces_old_ones(sources, tmp_path):
    (tmp_path / "knnidw.c").write_text("old")
    printed = run(sys.executable, "-P", "-m", "knnidw.vendor", tmp_path)
    assert sorted(map(str, tmp_path.iterdir())) == printed.splitlines()
    for name in ("knnidw.c", "knnidw.h"):
        assert (tmp_path / name).read_bytes() == (sources / name).read_bytes()
        assert "MIT License" in (tmp_path / name).read_text()


def test_a_directory_that_cannot_be_made_gets_a_short_error(sources):
    command = [sys.executable, "-P", "-m", "knnidw.vendor", sources / "knnidw.h"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("cannot write the C library to")


def test_version_and_instruction_set_are_the_extensions(library):
    assert library.knnidw_version().decode() == knnidw.__version__
    expected = native.INSTRUCTION_SET
    if sys.platform == "win32" and expected.startswith("avx"):
        expected = "sse2"
    assert library.knnidw_instruction_set().decode() == expected


@pytest.mark.parametrize(
    ("n", "d"), [*itertools.product([2, 41, 700, 5000], [1, 2, 3, 7, 20]), (70_000, 1), (70_000, 2)]
)
def test_each_function_returns_the_extensions_bits(library, n, d):
    rng = np.random.default_rng(n + d)
    x, y = rng.standard_t(2, (n, d)), rng.normal(size=n)
    each, one = np.empty(n), np.empty(1)
    for k in {1, min(10, n - 1), min(150, n - 1)}:
        assert library.knnidw_kth_distance(x, n, d, k, each) == 0
        assert each.tobytes() == knnidw.kth_distance(x, k).tobytes()
        assert library.knnidw_density(x, n, d, k, each) == 0
        assert each.tobytes() == knnidw.density(x, k).tobytes()
        assert library.knnidw_theta(y, x, n, d, k, one) == 0
        assert one[0] == knnidw.theta_knn(y, x, k)
        if d == 1:
            assert library.knnidw_theta_ordered(y, x.round(2), n, k, one) == 0
            assert one[0] == knnidw.theta_ordered(y, x.round(2), k)


@pytest.mark.parametrize(("n", "d"), [(9, 1), (5000, 1), (40, 2), (3000, 2), (600, 3), (900, 6)])
@pytest.mark.parametrize("bounds", [(0.1, 1), (0, np.inf), (-np.inf, np.inf)])
def test_the_estimate_has_pythons_bits(library, n, d, bounds):
    rng = np.random.default_rng(n)
    x = rng.random((n, d))
    y = np.sin(5 * x[:, 0]) + rng.normal(0, 0.2, n)
    lower, upper = np.repeat(bounds, d).astype(float).reshape(2, d)
    value, error = np.empty((2, 1))
    assert library.knnidw_estimate(y, x, n, d, lower, upper, value, error) == 0
    expected = knnidw.estimate(y, x, support=bounds)
    assert (value[0], error[0]) == (expected.value, expected.standard_error)

    status, result, weights = integrate(
        library, y, x, lower=lower, upper=upper, k=4, average=1, confidence_level=0.9
    )
    expected = knnidw.average(y, x, support=bounds, k=4)
    assert (status, *result[:2]) == (0, expected.value, expected.standard_error)
    assert weights.tobytes() == expected.weights.tobytes()
    np.testing.assert_allclose(result[2:4], expected.confidence_interval(0.9), rtol=1e-6)
    np.testing.assert_allclose(result[4:8] ** 2, [*expected.variance_components.values()])
    assert (*result[8:],) == (expected.degrees_of_freedom, expected.support_size)


def test_the_callers_own_nodes(library):
    x = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    nodes = np.indices((100, 100)).reshape(2, -1).T / 50 - 0.99
    nodes = nodes[np.hypot(*nodes.T) < 1]
    y, volumes = np.square(x).sum(axis=1), np.full(len(nodes), np.pi / len(nodes))
    status, result, weights = integrate(
        library, y, x, nodes=nodes, volumes=volumes, node_count=len(nodes)
    )
    assert (status, result[0]) == (0, pytest.approx(np.pi / 2, abs=0.003))
    assert weights @ y == pytest.approx(result[0])


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("NULL_POINTER", {"node_count": 1}),
        ("BAD_SHAPE", {"n": 1}),
        ("BAD_K", {"k": 30}),
        ("BAD_LEVEL", {"confidence_level": 95}),
        ("BAD_SUPPORT", {"lower": np.ones(2), "upper": np.zeros(2)}),
        ("BAD_SUPPORT", {"lower": np.full(2, np.nan)}),
        ("BAD_SUPPORT", {"nodes": np.ones(2), "volumes": np.zeros(1), "node_count": 1}),
        ("NOT_FINITE", {"y": np.full(30, np.nan)}),
        ("TOO_FEW_PLACES", {"x": np.ones((30, 1))}),
        ("TOO_FAR", {"lower": np.zeros(2), "upper": np.full(2, 1e3)}),
        ("NO_SHAPE", {"x": np.arange(60.0).reshape(30, 2)}),
    ],
)
def test_the_estimates_statuses(library, statuses, name, fields):
    x = np.random.default_rng(0).random((30, 2))
    assert integrate(library, **{"y": x[:, 0].copy(), "x": x, **fields})[0] == statuses[name]


@pytest.mark.parametrize("ks", [[7, 2], range(1, 41)])
@pytest.mark.parametrize("d", [1, 3])
def test_many_k_and_many_columns_return_the_extensions_bits(library, d, ks):
    rng = np.random.default_rng(d)
    x, y = rng.random((900, d)), rng.normal(size=(900, 3))
    expected = [knnidw.kth_distance(x, ks), knnidw.density(x, ks), knnidw.theta_knn(y, x, ks)]
    if d == 1:
        expected.append(knnidw.theta_ordered(y, x, ks))
    for quantity, table in enumerate(expected):
        status, result = solve(library, quantity, y, x, ks)
        assert status == 0
        np.testing.assert_array_equal(result, table, strict=True)


@pytest.mark.parametrize(
    ("name", "quantity", "x", "changes"),
    [
        ("OK", DISTANCE, [0, 1, 3], {"y": None, "y_columns": 0}),
        ("NOT_FINITE", DISTANCE, [0, np.nan, 3], {}),
        ("NOT_FINITE", THETA, [[0, 0], [1, np.inf], [3, 3]], {}),
        ("ZERO_DISTANCE", THETA, [0, 0, 3], {}),
        ("ZERO_DISTANCE", DENSITY, [0, 0, 3], {}),
        ("OUT_OF_RANGE", DISTANCE, [-1.7e308, 1.6e308, 1.7e308], {}),
        ("NULL_POINTER", DISTANCE, [0, 1, 3], {"x": None}),
        ("NULL_POINTER", DISTANCE, [0, 1, 3], {"ks": None}),
        ("NULL_POINTER", ORDERED, [0, 1, 3], {"y": None}),
        ("BAD_SHAPE", DISTANCE, [0, 1, 3], {"n": 0}),
        ("BAD_SHAPE", DISTANCE, [0, 1, 3], {"n": 1}),
        ("BAD_SHAPE", DISTANCE, [0, 1, 3], {"n": 2**31}),
        ("BAD_SHAPE", DISTANCE, [0, 1, 3], {"d": 0}),
        ("BAD_SHAPE", DISTANCE, [0, 1, 3], {"d": 65537}),
        ("BAD_SHAPE", THETA, [0, 1, 3], {"y_columns": 0}),
        ("BAD_SHAPE", ORDERED, [[0, 0], [1, 1], [3, 3]], {}),
        ("BAD_K", DISTANCE, [0, 1, 3], {"k_count": 0}),
        ("BAD_QUANTITY", 4, [0, 1, 3], {}),
        ("BAD_QUANTITY", -1, [0, 1, 3], {}),
    ],
)
def test_statuses_are_the_ones_that_the_header_names(library, statuses, name, quantity, x, changes):
    x = np.array(x, float).reshape(3, -1)
    assert solve(library, quantity, np.ones((3, 1)), x, [1], **changes)[0] == statuses[name]


@pytest.mark.parametrize("ks", [[0], [3], [1, 3], [np.iinfo(np.uintp).max]])
def test_k_outside_its_range(library, statuses, ks):
    x = np.array([[0.0], [1], [3]])
    assert solve(library, DISTANCE, x, x, ks)[0] == statuses["BAD_K"]


def test_missing_request_result_or_allocate_function(library, statuses):
    result, empty_allocator = (ctypes.c_double * 1)(), (c_void_p * 3)()
    for arguments in [
        (None, None, result),
        (Request(), None, None),
        (Request(), empty_allocator, result),
    ]:
        assert library.knnidw_solve(*arguments) == statuses["NULL_POINTER"]


def test_each_status_has_a_message_of_its_own(library, statuses):
    messages = {library.knnidw_status_message(code) for code in [*statuses.values(), -1]}
    assert len(messages - {None}) == len(statuses) + 1


def test_calls_may_run_at_once(library):
    x = np.random.default_rng(0).random((20_000, 2))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: solve(library, DISTANCE, x, x, [k])[1], range(1, 13)))
    np.testing.assert_array_equal(np.hstack(results), knnidw.kth_distance(x, range(1, 13)))


def test_random_requests_match_brute_force_and_survive_each_failed_allocation(programs):
    assert re.fullmatch(r"\w+ [0-9a-f]{16}\n", run(programs / "fuzz", "3000"))


@pytest.mark.parametrize(("example", "count"), [("integral", 1), ("arena", 3)])
def test_c_examples(programs, example, count):
    thetas = re.findall(r"theta = ([\d.]+)", run(programs / example))
    assert list(map(float, thetas)) == pytest.approx([1] * count, abs=0.03)


def test_the_header_works_from_cpp(programs):
    if not any(programs.glob("from_cpp*")):
        pytest.skip("no C++ compiler")
    assert run(programs / "from_cpp") == "8\n"
