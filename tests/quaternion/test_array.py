import itertools
import operator
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse

from qwd import InputError, Quaternion

ONE, I, J, K = Quaternion(np.eye(4))  # noqa: E741
small = arrays(np.int64, 4, elements=st.integers(-3, 3)).map(Quaternion)


def random(*shape, seed=0):
    return Quaternion(np.random.default_rng(seed).normal(size=(*shape, 4)))


def test_multiplication_table():
    assert I * I == J * J == K * K == I * J * K == -1
    assert (I * J, J * K, K * I) == (K, I, J)
    assert (J * I, K * J, I * K) == (-K, -I, -J)


@given(small, small)
def test_algebra_agrees_with_sympy(p, q):
    import sympy

    a, b = (sympy.Quaternion(*map(int, x.array)) for x in (p, q))
    pairs = [(p * q, a * b), (p + q, a + b), (p - q, a - b), (p.conjugate(), a.conjugate())]
    if q:
        pairs += [(q.inverse(), b.inverse()), (p / q, a * b.inverse()), (2 / q, 2 * b.inverse())]
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours.array, np.array(theirs.args, dtype=float), atol=1e-14)
    assert abs(p) == pytest.approx(float(a.norm()))


def test_broadcasting_agrees_with_numpy_quaternion():
    reference = pytest.importorskip("quaternion")
    p, q = random(5, 1), random(3, seed=1)
    a, b = reference.as_quat_array(p.array), reference.as_quat_array(q.array)
    for ours, theirs in [(p * q, a * b), (q * p, b * a), (p / q, a / b), (p - q, a - b)]:
        np.testing.assert_allclose(ours.array, reference.as_float_array(theirs), atol=1e-13)
    np.testing.assert_allclose(abs(p), np.abs(a))


def test_a_real_array_of_length_four_is_four_reals():
    scaled = np.array([1.0, 2, 3, 4]) * I
    assert scaled.shape == (4,)
    assert scaled[2] == 3 * I


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, sparse.coo_array, sparse.csc_matrix])
def test_products_with_real_matrices(kind):
    matrix, q = np.arange(6.0).reshape(2, 3), random(3)
    np.testing.assert_allclose((matrix @ q).array, matrix @ q.array)
    np.testing.assert_allclose((matrix @ q[:, None]).array[:, 0], matrix @ np.asarray(q))
    np.testing.assert_allclose((q @ kind(matrix.T)).array, matrix @ q.array)


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize("shape", [(), (4,), (4, 1), (4, 4), (4, 4, 4)])
def test_scipy_never_takes_quaternions_for_real_numbers(kind, family, shape):
    matrix, q = getattr(sparse, f"{kind}_{family}")(np.ones((4, 4))), random(*shape)
    with pytest.raises(AttributeError, match=r"Quaternion\(A @ q.array\)"):
        matrix @ q


@pytest.mark.parametrize("kind", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("family", ["array", "matrix"])
@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "imul", "truediv", "eq", "ne", "le", "lt", "ge", "gt"]
)
def test_a_sparse_operand_acts_as_a_dense_one_or_is_refused(kind, family, name):
    apply = getattr(operator, name)
    for size, shape in itertools.product([(4, 4), (1, 4), (1, 1)], [(), (1,), (4,), (4, 4), None]):
        dense = np.arange(1.0, 1 + np.prod(size)).reshape(size)
        matrix = getattr(sparse, f"{kind}_{family}")(dense)
        q = Quaternion.from_real(dense) if shape is None else random(*shape)
        np.testing.assert_array_equal(apply(q, matrix), apply(q, dense), strict=True)
        try:
            result = apply(matrix, q)
        except (AttributeError, InputError) as error:
            result = str(error)
        if isinstance(result, str):
            assert "sparse" in result
        else:
            expected = getattr(operator, name.removeprefix("i"))(dense, q)
            assert type(result) is type(expected)
            np.testing.assert_array_equal(result, expected, strict=True)


def test_numpy_still_sees_the_parts():
    q = random(3)
    for array in np.asarray(q), np.array(q), np.stack([q, q])[1], np.asanyarray(q) + 0:
        assert type(array) is np.ndarray
        np.testing.assert_array_equal(2 * array, 2 * q.array)
    assert np.shares_memory(np.asarray(q), q.array)
    assert np.allclose(np.var(q, axis=0), q.array.var(0))


@pytest.mark.parametrize("rows", [2, 7])
def test_quaternion_matrix_product_sums_hamilton_products(rows):
    p, q = random(rows, 3), random(3, 5, seed=1)
    np.testing.assert_allclose((p[None] @ q).array[0], (p @ q).array)
    np.testing.assert_allclose((p @ q).array, (p[:, :, None] * q[None]).sum(1).array)
    np.testing.assert_allclose((p @ q).conjugate().T.array, (q.conjugate().T @ p.conjugate().T))


def test_indexing_never_reaches_the_parts():
    q = random(2, 4)
    assert (q[..., 1].shape, q[1].shape, q[None].shape) == ((2,), (4,), (1, 2, 4))
    assert q[abs(q) > 0].shape == q.reshape(-1).shape == (8,)
    q[0] = 2
    assert (q[0] == 2 * ONE).all()
    with pytest.raises(IndexError):
        q[0, 0, 0]


@pytest.mark.parametrize("scale", [1e-200, 1, 1e200])
def test_modulus_norm_and_inverse_at_any_scale(scale):
    q = Quaternion([[0, 3, 0, 4], [12, 0, 0, 0]]) * scale
    np.testing.assert_allclose(abs(q) / scale, [5, 12])
    assert q.norm() / scale == pytest.approx(13)
    np.testing.assert_allclose(q[None].norm(-1) / scale, [13])
    np.testing.assert_allclose((q * q.inverse()).array, [ONE.array] * 2, atol=1e-15)


def test_zero_has_no_inverse():
    with pytest.raises(ZeroDivisionError):
        (0 * I).inverse()


def test_rgb_round_trip():
    images = np.random.default_rng(0).integers(0, 256, (2, 3, 3, 3), dtype=np.uint8)
    q = Quaternion.from_rgb(images)
    assert q.shape == (2, 3, 3)
    assert not q.real.any()
    assert (q == Quaternion.from_rgb(images / 255)).all()
    np.testing.assert_array_equal(q.to_rgb(), images)


def test_order_is_partial_and_strictness_needs_all_parts():
    assert ONE.incomparable(I)
    assert I <= I + J
    assert not I < I + J
    assert I.is_nonnegative()
    assert not I.is_positive()
    assert (ONE + I + J + K).is_positive()
    assert not (I * I).is_nonnegative()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Quaternion(np.zeros((2, 3))), r"\(2, 3\).*from_rgb"),
        (lambda: Quaternion([1j, 0, 0, 0]), "real numbers"),
        (lambda: Quaternion([[1, 2, 3, 4], [1]]), "regular"),
        (lambda: Quaternion.from_rgb(np.zeros((3, 8, 8))), "channels last"),
        (lambda: Quaternion.from_rgb([255.0, 0, 0]), r"\[0, 1\]"),
        (lambda: Quaternion.from_rgb([np.nan, 0, 0]), r"\[0, 1\]"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_import_costs_only_numpy():
    code = "import sys, qwd.quaternion; sys.exit(bool({'scipy', 'sympy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
