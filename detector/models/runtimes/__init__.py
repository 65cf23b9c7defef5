"""The libraries that run an ONNX file."""
