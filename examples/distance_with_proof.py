"""Measure the distance between two sets of images, save the proof, and check it."""

import tempfile
from pathlib import Path

import qwd

x, y = qwd.house_numbers(300, seed=1), qwd.house_numbers(200, seed=2)
result = qwd.transport(x, y)
print(f"{result.lower_bound:.12f} <= QWD <= {result.distance:.12f}")

dearest = result.costs.argmax()
print(f"The longest move is from x[{result.rows[dearest]}] to y[{result.columns[dearest]}].")

with tempfile.TemporaryDirectory() as folder:
    certificate = Path(folder, "proof.npz")
    result.save(certificate)
    print("With these images:", qwd.verify(certificate, x, y).valid)
    print("With others:", qwd.verify(certificate, x, 255 - y).reason)
