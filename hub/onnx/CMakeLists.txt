find_package(ONNX CONFIG REQUIRED)

spate_library(PUBLIC spate::hub_formats PRIVATE ONNX::onnx_proto protobuf::libprotobuf)
