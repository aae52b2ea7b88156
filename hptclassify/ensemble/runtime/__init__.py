"""Run a transformer: in int8 on ONNX Runtime, or in torch on any device."""
