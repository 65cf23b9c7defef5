"""Our model as a decoded ONNX file, in the layout and with the metadata that other programs expect."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from detector.errors import UserError
from detector.models.letterbox import PAD_GREY
from detector.models.seen_photos import METADATA_KEY as SEEN_PHOTOS_KEY
from detector.ops.decode import MAX_LOG_SIZE, METADATA_KEY, HeadSpec


class _Nodes:
    """Writes a graph one operation at a time. Arrays and numbers become constants."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operation: str, *inputs: object, output: str = "", **attributes: object) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"decode/{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))  # type: ignore[arg-type]
        return output

    def _constant(self, value: object) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"decode/constant{len(self.constants)}"))
        return self.constants[-1].name


def decoded(file: Path, size: int | None = None, dynamic: bool = False) -> bytes:
    """It takes `(1, 3, height, width)` RGB from 0 to 1, and gives `(1, 4 + classes, boxes)`.

    The input is a square, or if `dynamic` any multiples of the stride.
    """
    model = onnx.load(file)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    head, graph, node = HeadSpec.from_json(metadata[METADATA_KEY]), model.graph, _Nodes()
    stride, size = max(head.strides), size or head.size
    if size % stride:
        raise UserError(f"size is {size}. Export at a multiple of {stride}, such as {head.size}.")

    pixels, shifts = node("Transpose", node("Mul", "images", 255.0), perm=[0, 2, 3, 1]), []
    for axis in (2, 1) if dynamic else ():
        pixels, shift = _padding_moved_to_the_end(node, pixels, axis, most=stride / 2)
        shifts.append(shift)
    node("Identity", pixels, output=graph.input[0].name)
    before = len(node.nodes)
    origin = node("Concat", *shifts, axis=0) if shifts else np.zeros(2)
    levels = [_decode_level(node, raw.name, head, level, origin) for level, raw in enumerate(graph.output)]
    node("Transpose", node("Concat", *levels, axis=1), perm=[0, 2, 1], output="output0")

    cells = (len(own) * (size // step) ** 2 for step, own in zip(head.strides, head.anchors, strict=True))
    batch, height, width, boxes = (
        ("batch", "height", "width", "boxes") if dynamic else (1, size, size, sum(cells))
    )
    whole = helper.make_graph(
        [*node.nodes[:before], *graph.node, *node.nodes[before:]],
        "lookonce",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [batch, 3, height, width])],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, [batch, 4 + len(head.names), boxes])],
        [*graph.initializer, *node.constants],
    )
    exported = helper.make_model(whole, opset_imports=model.opset_import, ir_version=model.ir_version)
    about = {
        "description": "A YOLO detector exported by lookonce",
        "task": "detect",
        "stride": stride,
        "batch": 1,
        "channels": 3,
        "imgsz": [size, size],
        "args": {"dynamic": dynamic, "nms": False},
        "names": dict(enumerate(head.names)),
    }
    remembered = {key: value for key, value in metadata.items() if key == SEEN_PHOTOS_KEY}
    helper.set_model_props(exported, {key: str(value) for key, value in about.items()} | remembered)
    return exported.SerializeToString()


def _positions(node: _Nodes, like: str, axis: int) -> str:
    """0, 1, 2 and so on along an axis, in the shape of `like`."""
    return node("CumSum", node("Add", node("Mul", like, 0.0), 1.0), axis, exclusive=1)


def _padding_moved_to_the_end(node: _Nodes, pixels: str, axis: int, most: float) -> tuple[str, str]:
    """Ultralytics pads both ends and we pad the far one, which alone would move boxes by a few pixels.

    Also returns how far the picture moved.
    """
    others = [each for each in range(4) if each != axis]
    contrast = node("ReduceMax", node("Abs", node("Sub", pixels, float(PAD_GREY))), axes=others, keepdims=0)
    has_begun = node("Greater", node("CumSum", contrast, 0), 0.5)
    padding = node("ReduceSum", node("Sub", 1.0, node("Cast", has_begun, to=TensorProto.FLOAT)))
    shift = node("Mul", padding, node("Cast", node("Less", padding, most + 0.5), to=TensorProto.FLOAT))
    positions = _positions(node, contrast, 0)
    # The last line is padding too, so repeating it puts back what the front loses.
    sources = node("Min", node("Add", positions, shift), node("ReduceMax", positions))
    return node("Gather", pixels, node("Cast", sources, to=TensorProto.INT64), axis=axis), shift


def _decode_level(node: _Nodes, raw: str, head: HeadSpec, level: int, origin: object) -> str:
    """`detector.ops.decode` for every cell, as rows of centre, size and class scores."""

    def values(first: int, end: int) -> str:
        return node("Slice", raw, [first], [end], [4])

    objectness = node("Sigmoid", values(4, 5))
    cell = node("Concat", _positions(node, objectness, 2), _positions(node, objectness, 1), axis=4)
    reach = node("Mul", node("Sigmoid", values(0, 2)), float(head.centre_range))
    offset = node("Sub", reach, (head.centre_range - 1) / 2)
    centre = node("Add", node("Mul", node("Add", offset, cell), float(head.strides[level])), origin)
    anchors = np.array(head.anchors[level], np.float32)
    size = node("Mul", node("Exp", node("Min", values(2, 4), MAX_LOG_SIZE)), anchors)
    scores = node("Mul", objectness, node("Sigmoid", values(5, 5 + len(head.names))))
    return node("Reshape", node("Concat", centre, size, scores, axis=4), [0, -1, 4 + len(head.names)])
