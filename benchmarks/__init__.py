"""Benchmarks. Run each from the top folder, as `python -m benchmarks.NAME`."""

import os

# What is timed is the compiled code, which a new installation does without for small jobs.
os.environ["THRESHNET_ALWAYS_COMPILE"] = "1"
