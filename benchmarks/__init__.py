"""Timings and measurements. Run one with `python -m benchmarks.NAME DATA_FOLDER`."""
