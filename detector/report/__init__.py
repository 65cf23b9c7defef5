"""The self-contained HTML report of `evaluate` and `compare`."""
