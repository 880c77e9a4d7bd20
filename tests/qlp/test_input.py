import json
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy import sparse

from qwd import QLP, InputError, Quaternion
from qwd.qlp import load_problem

GOOD = {"A": [[1, 1]], "b": [4], "C": [2, 3]}
SPARSE = {"A_shape": [1, 2], "A_rows": [0, 0], "A_columns": [1, 0], "A_values": [1, "1/2"]}


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        path = tmp_path / "problem.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return load_problem(path)

    return load


def exactly(problem):
    return problem.solve(exact=True).components


@pytest.mark.parametrize("third", [1 / 3, "1/3", " 2 / 6", Fraction(1, 3), sympy.Rational(1, 3)])
@pytest.mark.parametrize("tenth", [0.1, "0.1", "1e-1", Decimal("0.10")])
def test_spellings_of_a_number(third, tenth):
    assert exactly(QLP([[1]], [third], [tenth]))[0] == Fraction(1, 30)


@pytest.mark.parametrize(
    "typed",
    [
        "1+2i-k/3",
        " 1 + 2*i − (1/3)k",
        "-1/3k+2.0I+1e0",
        "1+20e-1i+0j+-1/3 k",
        "4i/2 - 2k/6 + 1",
        "(3 + 6i - k) / 3",
    ],
)
def test_spellings_of_a_quaternion(typed):
    for b in (typed, [typed], [[typed]], np.array([typed])):
        assert exactly(QLP([[1, -1]], b, [1, 2])) == (1, 2, 0, Fraction(2, 3))


def test_complex_numbers_are_not_taken_for_quaternions():
    with pytest.raises(InputError, match="A must be real"):
        QLP(np.array([[1j]]), [1], [1])
    with pytest.raises(InputError, match="four real parts"):
        QLP([[1]], [1 + 2j], [1])


def test_the_package_gives_its_qlp_without_another_import():
    code = "import sys, qwd; print(qwd.qlp.load_problem(sys.argv[1]).shape)"
    command = [sys.executable, "-c", code, Path(__file__).with_name("problem_v1.json")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "(2, 3)\n"


def test_long_integers_keep_their_digits():
    assert exactly(QLP([[1, 0.5]], np.array([2**60 + 1]), [10**17 + 1, 1e30]))[0] == (2**60 + 1) * (
        10**17 + 1
    )


@pytest.mark.parametrize("kind", [np.array, np.float32, sparse.coo_array, sparse.csr_matrix])
@pytest.mark.parametrize("b", [[[0, 4, 0, 8]], [0, 4, 0, 8], Quaternion([0, 4, 0, 8])])
def test_forms_of_the_arrays(kind, b):
    assert exactly(QLP(kind([[1, 4]]), b, [2, 3])) == (0, 3, 0, 6)


def test_a_program_keeps_its_own_copy_of_the_data():
    A, b, C = (np.array(GOOD[key], dtype=float) for key in "AbC")
    problem = QLP(A, b, C)
    A[:], b[:], C[:], problem.b[:] = 7, 7, 7, 7
    assert problem.solve().value == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"A": [1, 1]}, "A must be a matrix"),
        ({"A": [[]]}, "A must be a matrix"),
        ({"A": [[1, 1], [1]]}, r"A\[0\] has 2 entries and A\[1\] has 1"),
        ({"A": [[1, float("nan")]]}, r"A\[0\]\[1\] is nan"),
        ({"A": [[1, None]]}, r"A\[0\]\[1\] is None"),
        ({"A": [[1, True]]}, r"A\[0\]\[1\] is true or false"),
        ({"b": [[1, 2, 3]]}, r"b must have shape \(1, 4\)"),
        ({"b": ["1/0"]}, r"b\[0\] is '1/0'"),
        ({"b": ["0,5"]}, r"b\[0\] is '0,5'"),
        ({"b": ["1+2i+3i"]}, r"b\[0\] is '1\+2i\+3i'.*each part once"),
        ({"b": ["1 1/2i"]}, "Write a quaternion as"),
        ({"b": ["i/0"]}, "Write a quaternion as"),
        ({"b": ["i*j"]}, "Write a quaternion as"),
        ({"b": ["(1+i)/0"]}, "Write a quaternion as"),
        ({"b": ["(1+i)+(j+k)/2"]}, "Write a quaternion as"),
        ({"b": ["sqrt(2)+i"]}, "decimals or fractions as coefficients"),
        ({"b": ["1+i+"]}, "Write a quaternion as"),
        ({"b": ["1+2"]}, "Write a number"),
        ({"b": [["1", "2i", 0, 0]]}, "four real parts"),
        ({"A": [[1, "2j"]]}, r"A\[0\]\[1\] is 2j, but A must be real"),
        ({"A": [[[1, 0, 0, 0], [0, 1, 0, 0]]]}, "A must be real"),
        ({"A": [[1, [0, 1, 0, 0]]]}, "A must be real"),
        ({"C": [[1, 0, 0, 0], [0, 1, 0, 0]]}, "C must be real"),
        ({"C": [1, "1+k"]}, "C must be real"),
        ({"b": ["1e999999999"]}, r"b\[0\]"),
        ({"b": ["1e-400"]}, r"b\[0\] is outside the range"),
        ({"b": ["1" * 5000]}, r"b\[0\] has more than 1000 digits"),
        ({"C": [2, float("inf")]}, r"C\[1\] is inf"),
        ({"C": [2, -3]}, r"C\[1\] is -3. Costs must not be negative"),
        ({"C": [2]}, r"C must have shape \(2,\)"),
        ({"c": [2, 3]}, 'unknown key "c". Did you mean "C"'),
        ({"verison": 1}, 'Did you mean "version"'),
        ({"version": 2, "new": 1}, "version 2.*Upgrade"),
        ({"version": 0}, "version must be"),
    ],
)
def test_mistakes_name_the_field(load, change, message):
    with pytest.raises(InputError, match=f"problem.json: .*{message}"):
        load(GOOD | change)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1, column 1"),
        ('{"A": [[1]],\n "b": [1/3], "C": [1]}', 'line 2, column 9.*"1/3"'),
        ('{"A": [[1]], "b": [1]}', '"C" is missing'),
        ('{"A": [[1]], "b": [1], "b": [2], "C": [1]}', '"b" appears twice'),
        ('{"A": [[1]], "b": [1e-400], "C": [1]}', r"b\[0\] is outside"),
        ("[1]", "expected an object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        (SPARSE | {"A_rows": [0, 1], "b": [1], "C": [1, 1]}, r"A_rows\[1\] is 1"),
        (SPARSE | {"A_columns": [0, 0], "b": [1], "C": [1, 1]}, r"A\[0\]\[0\] is given twice"),
        (SPARSE | {"A_shape": [1, 10**12], "b": [1], "C": [1, 1]}, "above the limit"),
    ],
)
def test_broken_files(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows(load, encoding):
    assert load(GOOD | {"note": "café"}, encoding).solve().value == 8


def test_real_and_quaternion_entries_mix_in_b(load):
    problem = load({"A": np.eye(3).tolist(), "b": ["1/2", [0, 1, 0, 0], "k"], "C": [1, 1, 1]})
    assert exactly(problem) == (Fraction(1, 2), 1, 0, 1)


@pytest.mark.parametrize(
    ("typed", "feasible"),
    [
        ("0.10000000000000001", True),
        ("1.000000000000000056e-01", True),
        ("0.1" + "0" * 25 + "1", False),
    ],
)
def test_a_printed_float_is_a_float_and_longer_digits_count(load, typed, feasible):
    assert load(f'{{"A": [[1], [1]], "b": [0.1, {typed}], "C": [1]}}').solve().feasible is feasible


def test_sparse_and_dense_files(load, tmp_path):
    fields = SPARSE | {"b": ["1/3"], "C": [1, 3]}
    np.savez_compressed(tmp_path / "sparse.npz", **fields, version=1)
    np.savez(tmp_path / "dense.npz", A=[[0.5, 1]], b=[1 / 3], C=[1, 3])
    for problem in (load(fields), *map(load_problem, tmp_path.glob("*.npz"))):
        assert exactly(problem)[0] == Fraction(2, 3)


def test_npz_mistakes(tmp_path):
    path = tmp_path / "problem.npz"
    np.savez(path, **GOOD | {"A": sparse.eye_array(2).tocoo(), "b": [Fraction(1, 3)]})
    with pytest.raises(InputError, match=r"A is damaged or .* never unpickled"):
        load_problem(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="not a complete"):
        load_problem(path)


@pytest.mark.parametrize("name", ["problem_v1.json", "problem_v1.npz"])
def test_files_of_format_1_keep_their_meaning(name):
    problem = load_problem(Path(__file__).with_name(name))
    assert exactly(problem) == (Fraction(17, 6), Fraction(1, 3), 0, Fraction(1, 10))


@pytest.mark.parametrize("name", ["problem_v1.json", "problem_v1.npz"])
def test_a_truncated_or_damaged_file_is_refused_or_harmless(name, tmp_path):
    whole, path = Path(__file__).with_name(name).read_bytes().rstrip(), tmp_path / name
    path.write_bytes(whole)
    expected = exactly(load_problem(path))
    for end in range(0, len(whole), 23):
        path.write_bytes(whole[:end])
        with pytest.raises(InputError, match=name):
            load_problem(path)
    for place in range(0, len(whole), 11):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x81]) + whole[place + 1 :])
        with suppress(InputError):
            assert exactly(load_problem(path)) == expected


def test_reading_takes_little_memory():
    huge = np.broadcast_to(True, (5000, 5000))
    tracemalloc.start()
    QLP([["1/" + "3" * 200, *range(5000)]], [1], np.ones(5001))
    for build in (QLP, QLP.from_costs):
        with pytest.raises(InputError, match="above the limit"):
            build(huge, [1], [1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


def test_nan_in_a_sparse_matrix_is_located():
    with pytest.raises(InputError, match=r"A\[0\]\[1\] is nan"):
        QLP(sparse.csr_array([[0, np.nan]]), [1], [1, 1])
