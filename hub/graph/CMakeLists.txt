spate_library(PUBLIC spate::kernels spate::hub_onnx)
