"""What makes models: training, ONNX export and its gate. Needs the `train` extra."""
