"""oracle.py VOICE OUTPUT SPEED ID...: saves what each stage of Kokoro gives in ONNX Runtime.

It prints the path of the model, which it downloads.
"""

import sys

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file

GENERATOR = "/decoder/decoder/generator"
STAGES = {
    "context": "/encoder/bert_encoder/Add",
    "prosody": "/encoder/predictor/text_encoder/lstms.5/Add_2",
    "durations": "/encoder/Clip",
    "text": "/encoder/text_encoder/lstm/Reshape",
    "pitch": "/encoder/F0_proj/Conv",
    "energy": "/encoder/N_proj/Conv",
    "decoded": f"{GENERATOR}/LeakyRelu",
    "source": f"{GENERATOR}/m_source/l_tanh/Tanh",
    "harmonics": f"{GENERATOR}/Concat_3",
}

path = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
model = onnx.load(path)
model.graph.output.extend(onnx.ValueInfoProto(name=f"{node}_output_0") for node in STAGES.values())
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
session = onnxruntime.InferenceSession(model.SerializeToString(), options)

ids = [int(word) for word in sys.argv[4:]]
style = np.fromfile(sys.argv[1], np.float32).reshape(-1, 1, 256)[len(ids) - 1]
speed = np.array([float(sys.argv[3])], np.float32)
results = session.run(None, {"input_ids": np.array([[0, *ids, 0]]), "style": style, "speed": speed})
save_file({"style": style, **dict(zip(["samples", *STAGES], results, strict=True))}, sys.argv[2])
print(path, end="")
