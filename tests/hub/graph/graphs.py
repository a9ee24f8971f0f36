"""Small networks with random weights, for what the node tests lack: constants, fusion, layouts, and larger sizes."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

random = np.random.default_rng(1)


def noise(*shape, scale=1.0):
    return (random.standard_normal(shape) * scale).astype(np.float32)


class Net:
    """Each attribute is an operator. An operand is a name, a float, a list of integers or an array."""

    def __init__(self, opset=13):
        self.nodes, self.constants, self.opset = [], [], opset

    def name_of(self, operand):
        if isinstance(operand, str):
            return operand
        array = np.float32(operand) if isinstance(operand, float) else operand
        self.constants.append(numpy_helper.from_array(np.asarray(array), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def __getattr__(self, operator):
        def add(*operands, **attributes):
            output = f"t{len(self.nodes)}"
            self.nodes.append(
                helper.make_node(operator, [self.name_of(one) for one in operands], [output], **attributes)
            )
            return output

        return add

    def conv(self, x, inputs, outputs, *taps, group=1, bias=True, **attributes):
        weights = noise(outputs, inputs // group, *taps, scale=(inputs // group * np.prod(taps)) ** -0.5)
        return self.Conv(x, weights, *([noise(outputs)] if bias else []), group=group, **attributes)

    def gelu(self, x):
        return self.Mul(self.Mul(x, self.Add(self.Erf(self.Div(x, 2**0.5)), 1.0)), 0.5)

    def batch_norm(self, x, channels):
        return self.BatchNormalization(x, *(noise(channels) for _ in range(3)), np.abs(noise(channels)) + 0.5)

    def model(self, rank, *outputs):
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [f"size{i}" for i in range(rank)])
        ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "case", [x], ports, self.constants)
        return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", self.opset)])

    def case(self, shape, *outputs):
        return self.model(len(shape), *outputs), noise(*shape)


def fused():
    """Five convolutions take in all the rest."""
    net = Net()
    a = net.Relu(net.batch_norm(net.conv("x", 3, 24, 3, 3, bias=False, pads=[1] * 4), 24))
    b = net.gelu(net.Add(net.conv(a, 24, 48, 1, 1), net.Reshape(noise(48), [1, -1, 1, 1])))
    c = net.Mul(net.conv(b, 48, 48, 3, 3, group=48, pads=[1] * 4), noise(48, 1, 1))
    c = net.Div(net.Mul(c, net.Clip(net.Add(c, 3.0), 0.0, 6.0)), 6.0)
    d = net.Relu(net.Add(a, net.conv(c, 48, 24, 1, 1)))
    e = net.conv(d, 24, 24, 1, 3, pads=[0, 1, 0, 1])
    return net.case([2, 3, 9, 11], net.Add(net.Mul(e, net.Sigmoid(e)), d))


def unfusable():
    """Each looks like something that fuses."""
    net = Net()
    shared = net.conv("x", 4, 4, 1, 1)
    outputs = [shared, net.Relu(shared), net.Add(net.conv("x", 4, 4, 1, 1), noise(4))]
    outputs.append(net.Relu(net.Add(net.conv("x", 4, 4, 1, 1), net.GlobalAveragePool("x"))))
    outputs.append(net.Add(net.Relu(net.conv("x", 4, 4, 1, 1)), noise(1, 4, 1, 1)))
    outputs.append(net.Mul(net.Add(net.conv("x", 4, 4, 1, 1), "x"), 2.0))
    outputs.append(net.Sigmoid(net.Relu(net.conv("x", 4, 4, 1, 1))))
    outputs.append(net.Mul(net.Mul("x", net.Add(net.Erf(net.Div("x", 1.4)), 1.0)), 0.5))
    outputs.append(net.Mul(shared, net.Sigmoid("x")))
    outputs.append(net.Add(net.MatMul("x", noise(4, 4)), noise(4, 1)))
    outputs.append(net.Sub(noise(1, 4, 1, 1), net.conv("x", 4, 4, 1, 1)))
    return net.case([2, 4, 4, 4], *outputs)


def dense():
    """The strides, tiles and edges of the matrix variant."""
    net = Net()
    a = net.HardSigmoid(net.conv("x", 24, 12, 2, 2, auto_pad="SAME_UPPER"))
    b = net.conv("x", 24, 70, 3, 3, strides=[2, 2], pads=[1] * 4)
    c = net.LeakyRelu(net.conv("x", 24, 40, 3, 2, strides=[1, 3], dilations=[2, 4], pads=[2, 5, 0, 1]))
    d = net.Clip(net.Add(net.conv(a, 12, 24, 1, 1), "x"), -0.5, 0.75)
    return net.case([2, 24, 5, 72], a, b, c, d, net.Add(net.Tanh(net.conv(d, 24, 24, 1, 1)), "x"))


def blocks():
    """A size for each tuning of the convolution in blocks. None ends on a whole tile, or on a whole step of terms."""
    net = Net()
    outputs = [net.conv("x", 4, size, 1, 1) for size in (62, 44)]
    few = net.conv("x", 4, 24, 3, 3, strides=[16, 16], pads=[1] * 4)
    outputs += [net.Relu(net.conv(few, 24, size, 3, 2, pads=[1, 0, 1, 1])) for size in (120, 92, 21, 33)]
    outputs.append(net.conv(few, 24, 40, 2, 2, group=2))
    outputs.append(net.ConvTranspose(few, noise(24, 12, 3, 3), strides=[2, 2]))
    return net.case([2, 4, 101, 103], *outputs)


def long():
    net = Net()
    wide = net.gelu(net.conv("x", 8, 72, 1, 1))
    return net.case(
        [1, 8, 83, 99], net.ReduceMean(wide, axes=[2, 3]), net.ReduceMax(wide, axes=[1]), net.ReduceMin(wide)
    )


def grouped():
    net = Net()
    outputs = [net.conv("x", 12, 12, size, size, group=12, pads=[size // 2] * 4) for size in (3, 5, 7)]
    outputs.append(net.conv("x", 12, 12, 3, 2, group=12, strides=[2, 3], dilations=[1, 2], pads=[1, 0, 0, 2]))
    outputs += [net.conv("x", 12, 24, 3, 3, group=12), net.conv("x", 12, 15, 2, 2, group=3)]
    return net.case([2, 12, 7, 19], *outputs)


def transposed():
    net = Net()
    blocks = net.Relu(net.Add(net.ConvTranspose("x", noise(8, 6, 2, 3), strides=[2, 3]), noise(1, 6, 1, 1)))
    overlapping = net.ConvTranspose("x", noise(8, 3, 3, 4), noise(6), group=2, strides=[2, 3], pads=[1, 5, 0, 1])
    with_residual = net.Add(net.Relu(net.ConvTranspose("x", noise(8, 6, 2, 3), strides=[2, 3])), blocks)
    return net.case([2, 8, 4, 5], net.batch_norm(blocks, 6), overlapping, with_residual)


def lines():
    net = Net()
    a = net.Relu(net.batch_norm(net.conv("x", 8, 8, 5, strides=[2], pads=[2, 2]), 8))
    b = net.Add(net.conv(a, 8, 8, 3, group=8, pads=[1, 1]), a)
    return net.case([2, 8, 21], net.ConvTranspose(b, noise(8, 2, 2), strides=[2]), net.MaxPool(b, kernel_shape=[3]))


def pyramid():
    """Operators on what lies with its channels last."""
    net = Net()
    a = net.conv("x", 3, 8, 1, 1)
    small = net.AveragePool(a, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    doubling = np.float32([1, 1, 2, 2])
    large = [net.Resize(small, "", doubling, mode=mode) for mode in ("nearest", "linear")]
    joined = net.Concat(*large, net.MaxPool(a, kernel_shape=[2, 2], auto_pad="SAME_UPPER"), "x", axis=1)
    padded = net.Pad(joined, [0, 1, 2, 0, 0, 0, -1, 3], 0.5)
    picked = net.Gather(net.Slice(joined, [-1], [-99], [3], [-2]), [2, 0, -1], axis=1)
    return net.case([2, 3, 6, 10], net.Softmax(padded, axis=1), picked, net.Flatten(small), net.ReduceSum(a, [1, 2]))


def attention():
    """Its norm's squares are past the largest f16, and its shapes are worked out from the input's."""
    net = Net(opset=11)
    large = net.Mul("x", 300.0)
    centred = net.Sub(large, net.ReduceMean(large, axes=[-1]))
    deviation = net.Sqrt(net.Add(net.ReduceMean(net.Pow(centred, 2.0), axes=[-1]), 1e-5))
    normed = net.Add(net.Mul(net.Div(centred, deviation), noise(30)), noise(30))
    heads = net.Concat(net.Slice(net.Shape("x"), [0], [2]), [2, 15], axis=0)
    q, k, v = (net.Reshape(net.Add(net.MatMul(normed, noise(30, 30, scale=0.1)), noise(30)), heads) for _ in range(3))
    scores = net.MatMul(net.Transpose(q, perm=[0, 2, 1, 3]), net.Transpose(k, perm=[0, 2, 3, 1]))
    mixed = net.MatMul(net.Softmax(net.Mul(scores, 0.25), axis=3), net.Transpose(v, perm=[0, 2, 1, 3]))
    y = net.Add("x", net.MatMul(net.Reshape(net.Transpose(mixed, perm=[0, 2, 1, 3]), [0, -1, 30]), noise(30, 30)))
    head = net.Relu(net.Gemm(net.Flatten(y, axis=2), noise(5, 30), noise(5), transB=1, alpha=0.5, beta=2.0))
    return net.case([2, 7, 30], y, head, net.Softmax("x"))


def gated():
    net = Net()
    a = net.conv("x", 3, 8, 1, 1)
    gate = net.HardSigmoid(net.conv(net.GlobalAveragePool(a), 8, 8, 1, 1))
    return net.case([1, 3, 6, 10], net.Add(a, net.Mul(a, gate)))


def padded():
    net = Net(opset=19)
    outputs = [net.Pad("x", [0, 1, 2, 3, 0, 2, 3, 1], mode=mode) for mode in ("edge", "reflect", "wrap")]
    return net.case([2, 3, 4, 5], *outputs)


def resized():
    """The scales aren't exact in f32, and positions fall on whole pixels."""
    net = Net()
    rules = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    enlarged = net.Resize("x", "", np.float32([1, 1, 1.1, 2.2]), **rules)
    return net.case([1, 2, 12, 7], enlarged, net.Resize("x", "", np.float32([1, 1, 0.6, 0.6]), nearest_mode="floor"))


def old_resized():
    net = Net(opset=10)
    return net.case([1, 2, 8, 5], net.Resize("x", np.float32([1, 1, 0.75, 1.5])))


def normed():
    """Gains and biases that differ from row to row."""
    net = Net(opset=17)
    outputs = [net.LayerNormalization("x", noise(2, 1, 4), noise(4)), net.LayerNormalization("x", noise(1, 1, 4))]
    return net.case([2, 3, 4], *outputs, net.LayerNormalization("x", noise(4), noise(3, 1)))


def paper():
    """On a plain picture the bias cancels most of each sum, which lays bare an error in either."""
    net, outputs = Net(), []
    for group in (1, 8):
        weights = np.abs(noise(8, 8 // group, 3, 3))
        weights[..., -1, -1] /= 64
        outputs.append(net.Conv("x", weights, 0.25 - weights.sum((1, 2, 3)), group=group))
    return net.model(4, *outputs), np.ones((1, 8, 4, 4), np.float32)


def computed_filters():
    net = Net()
    bias = net.ReduceMean("x", axes=[1, 2, 3], keepdims=0)
    return net.case([5, 3, 2, 2], net.Conv(net.Concat("x", "x", axis=2), "x", bias))


def chain():
    net = Net()
    y = "x"
    for _ in range(20):
        y = net.Tanh(net.conv(y, 8, 8, 1, 1))
    return net.case([1, 8, 16, 16], y)


def sound():
    makers = (fused, unfusable, dense, long, grouped, transposed, lines, pyramid, attention, gated, padded, chain)
    return {make.__name__: make() for make in (*makers, blocks, resized, old_resized, normed, paper, computed_filters)}


def faulty():
    def model(build, opset=13):
        net = Net(opset)
        return net.model(4, build(net))

    return {
        "lacking": model(lambda net: net.Hardmax(net.Relu(net.Frob(net.Cos(net.Cos("x")), domain="com.example")))),
        "cycle": model(lambda net: net.Relu(net.Relu("t1"))),
        "old": model(lambda net: net.Relu("x"), opset=6),
        "channels": model(lambda net: net.conv("x", 5, 4, 1, 1)),
        "stride": model(lambda net: net.conv("x", 3, 4, 1, 1, strides=[0, 1])),
        "window": model(lambda net: net.conv("x", 3, 4, 9, 9)),
        "bias": model(lambda net: net.Conv("x", noise(4, 3, 1, 1), noise(5))),
        "operands": model(lambda net: net.Add("x")),
        "broadcast": model(lambda net: net.Add("x", noise(5))),
        "huge": model(lambda net: net.Expand("x", [1 << 40, 1, 1, 1])),
        "index": model(lambda net: net.Gather("x", [3], axis=1)),
        "beyond_f16": model(lambda net: net.Mul(net.Relu("x"), -1e9)),
        "computed": model(lambda net: net.Reshape("x", net.Cast("x", to=TensorProto.INT64))),
    }
