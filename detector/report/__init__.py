"""The self-contained HTML reports of `evaluate`, `compare` and `annotate`."""
