"""lookonce's Python API."""

from detector.offline import silence_dependencies

silence_dependencies()
