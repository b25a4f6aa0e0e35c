"""Any model behind one interface: ours, Ultralytics', an ONNX file or a function."""
