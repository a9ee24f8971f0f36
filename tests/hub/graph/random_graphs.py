"""Graphs of random operators, attributes and opsets. Any value may have several readers, or be an output."""

import random

import numpy as np
import onnxruntime
from graphs import Net, noise
from onnxruntime.capi import onnxruntime_pybind11_state as state

REFUSALS = (state.Fail, state.InvalidArgument, state.InvalidGraph, state.NotImplemented, state.RuntimeException)
ACTIVATIONS = ("Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "HardSwish", "Neg", "Abs", "Identity")


class Grower:
    """Each step applies an operator to `x`, of that shape. One that ONNX Runtime refuses is taken back."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.pick, self.between = self.dice.choice, self.dice.randint
        self.net = Net(self.pick([7, 10, 11, 13, 18, 19]))
        self.input = noise(*(self.pick([1, 2, 3, 4, 4, 5, 8]) for _ in range(self.pick([2, 3, 4, 4, 4]))))
        self.shapes = {"x": self.input.shape}

    def some(self, count, least, most):
        return [self.between(least, most) for _ in range(count)]

    def axis(self, shape):
        return self.between(-len(shape) if self.net.opset > 10 else 0, len(shape) - 1)

    def axes(self, shape):
        return self.dice.sample(range(len(shape)), self.between(1, len(shape)))

    def listing(self, operator, since, x, lists, **attributes):
        """The lists are attributes before that opset, and inputs from it on."""
        add = getattr(self.net, operator)
        return add(x, **lists, **attributes) if self.net.opset < since else add(x, *lists.values(), **attributes)

    def constant_for(self, shape):
        return noise(*[self.pick([1, size]) for size in shape][self.between(0, len(shape)) :])

    def padding(self, count, most):
        rule = self.pick(["NOTSET"] * 4 + ["VALID", "SAME_UPPER", "SAME_LOWER"])
        return {"pads": self.some(2 * count, 0, most)} if rule == "NOTSET" else {"auto_pad": rule}

    def convolve(self, x, shape):
        count, channels = len(shape) - 2, shape[1]
        if count == 0:
            return self.multiply(x, shape)
        group = self.pick([1, 1, channels, 2 - channels % 2])
        outputs = self.pick([channels, group * self.between(1, 3)])
        if self.between(0, 1):
            return self.net.conv(x, channels, outputs, *[1] * count, group=group, bias=self.between(0, 1))
        window = {"strides": self.some(count, 1, 2), **self.padding(count, 2)}
        if "pads" in window:
            window["dilations"] = self.some(count, 1, 2)
        if self.between(0, 1):
            return self.net.conv(x, channels, outputs, *self.some(count, 1, 3), group=group, **window)
        weights = noise(channels, outputs // group, *self.some(count, 2, 3), scale=0.5)
        extra = [self.between(0, stride - 1) for stride in window["strides"]]
        return self.net.ConvTranspose(x, weights, noise(outputs), group=group, output_padding=extra, **window)

    def multiply(self, x, shape):
        columns = self.pick([shape[-1], 1, 3])
        if len(shape) == 2 and self.between(0, 1):
            bias = self.constant_for((shape[0], columns))
            return self.net.Gemm(x, noise(columns, shape[1]), bias, transB=1, alpha=0.5, beta=-2.0)
        others = [noise(shape[-1], columns, scale=0.5)] * 3 + [noise(shape[-1]), self.pick(list(self.shapes))]
        return self.net.MatMul(x, self.pick(others))

    def combine(self, x, shape):
        alike = [name for name, other in self.shapes.items() if other == shape]
        operands = [x, self.pick([self.constant_for(shape), self.pick(alike), self.pick(list(self.shapes))])]
        self.dice.shuffle(operands)
        return getattr(self.net, self.pick(["Add"] * 4 + ["Mul"] * 3 + ["Sub", "Max", "Mean"]))(*operands)

    def activate(self, x, shape):
        net = self.net
        return self.pick(
            [lambda: getattr(net, self.pick(ACTIVATIONS))(x)] * 5
            + [
                lambda: net.gelu(x),
                lambda: net.Mul(x, net.Sigmoid(x)),
                lambda: self.listing("Clip", 11, x, {"min": -0.5, "max": 0.75}),
                lambda: net.PRelu(x, self.constant_for(shape)),
                lambda: net.Pow(net.Tanh(x), self.pick([0.0, 2.0, 3.0])),
            ]
        )()

    def normalize(self, x, shape):
        net, axis = self.net, self.axis(shape)
        return self.pick(
            [
                lambda: net.batch_norm(x, shape[1]),
                lambda: net.Softmax(x, axis=axis),
                lambda: net.LayerNormalization(x, noise(*shape[axis:]), axis=axis, epsilon=0.1),
                lambda: net.LayerNormalization(x, self.constant_for(shape), self.constant_for(shape), epsilon=0.1),
            ]
        )()

    def pool(self, x, shape):
        count = len(shape) - 2
        window = {"kernel_shape": self.some(count, 2, 3), "strides": self.some(count, 1, 2), **self.padding(count, 1)}
        if "pads" in window and self.net.opset >= 10:
            window["ceil_mode"] = self.between(0, 1)
        if any(taps > size for taps, size in zip(window["kernel_shape"], shape[2:], strict=True)):
            return self.net.GlobalAveragePool(x)
        if self.between(0, 1):
            return self.net.MaxPool(x, **window)
        # In the other cases ONNX Runtime counts the padding otherwise than ONNX's reference does.
        may_count = "pads" in window and (self.net.opset >= 19 or not window.get("ceil_mode"))
        return self.net.AveragePool(x, count_include_pad=self.between(0, int(may_count)), **window)

    def reduce(self, x, shape):
        name = self.pick(["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin"])
        since = 13 if name == "ReduceSum" else 18
        return self.listing(name, since, x, {"axes": self.axes(shape)}, keepdims=self.between(0, 1))

    def resize(self, x, shape):
        mode = self.pick(["nearest", "nearest", "linear"])
        scales = np.float32([1] * (len(shape) - 2) + [self.pick([0.6, 0.75, 1, 1.5, 2, 2.2]) for _ in range(2)])
        if self.net.opset < 11:
            return self.net.Resize(x, scales, mode=mode)
        rules = {
            "mode": mode,
            "coordinate_transformation_mode": self.pick(["asymmetric", "half_pixel", "pytorch_half_pixel"]),
            "nearest_mode": self.pick(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
        }
        if self.between(0, 1):
            return self.net.Resize(x, noise(0), scales, **rules)
        return self.net.Resize(x, noise(0), noise(0), [*shape[:-2], *self.some(2, 1, 14)], **rules)

    def move(self, x, shape):
        net, rank, axis = self.net, len(shape), self.axis(shape)
        bounds = {"starts": self.some(1, -4, 3), "ends": self.some(1, -9, 9), "axes": [axis]}
        steps = {"steps": [self.pick([1, 2, -1, -2])]} if net.opset >= 10 else {}
        pads = {"pads": [self.between(0, min(size - 1, 1)) for size in 2 * shape]}
        return self.pick(
            [
                lambda: net.Transpose(x, perm=self.dice.sample(range(rank), rank)),
                lambda: net.Reshape(x, self.dice.sample(shape, rank)),
                lambda: net.Reshape(x, net.Shape(self.pick(list(self.shapes)))),
                lambda: net.Flatten(x, axis=axis),
                lambda: net.Expand(x, [self.between(1, 3) if size == 1 else 1 for size in shape]),
                lambda: net.Concat(x, self.pick([x, noise(*shape), *self.shapes]), axis=axis),
                lambda: net.Gather(x, np.array(self.pick([0, [-1], [0, -1, 0], [[0], [-1]]])), axis=axis),
                lambda: self.listing("Slice", 10, x, {**bounds, **steps}),
                lambda: self.listing("Unsqueeze", 13, x, {"axes": [axis]}),
                lambda: self.listing("Pad", 11, x, pads, mode=self.pick(["constant", "edge", "reflect"])),
            ]
        )()

    def result_of(self, name):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        model = self.net.model(self.input.ndim, name).SerializeToString()
        return onnxruntime.InferenceSession(model, options).run(None, {"x": self.input})[0]

    def grow(self):
        steps = [self.convolve, self.combine, self.activate, self.move] * 3 + [self.combine] * 2
        steps += [self.multiply, self.multiply, self.normalize, self.pool, self.reduce, self.resize]
        x = list(self.shapes)[-1] if self.between(0, 3) else self.pick(list(self.shapes))
        nodes, constants = len(self.net.nodes), len(self.net.constants)
        try:
            y = self.pick(steps)(x, self.shapes[x])
            result = self.result_of(y)
            if 0 < result.size < 1000 and 2 <= result.ndim <= 4 and 0.01 < abs(result).max() < 100:
                self.shapes[y] = result.shape
                return
        except (ValueError, *REFUSALS):
            pass
        del self.net.nodes[nodes:], self.net.constants[constants:]

    def case(self):
        while len(self.shapes) < 12:
            self.grow()
        read = {name for node in self.net.nodes for name in node.input}
        outputs = [name for name in self.shapes if name not in read or not self.between(0, 7)]
        return self.net.model(self.input.ndim, *outputs), self.input


def sound(count):
    return {str(seed): Grower(seed).case() for seed in range(count)}
