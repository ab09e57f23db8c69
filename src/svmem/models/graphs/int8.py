"""Matrix products in 8-bit integers."""

from collections.abc import Callable

import numpy as np

from svmem.models.graphs.layers import Array, Node
from svmem.models.graphs.runtime import ops

Activation = Callable[[Node], Node]

_TOP, _MIDDLE = 255, 128
_SMOOTHING = 0.65


def calibrated_affine(
    tokens: Node, weight: Array, bias: Array, ranges: Array, one_sided: bool, then: Activation | None = None
) -> Node:
    """`ranges` holds each channel's least, mean and greatest value on real input. A GELU's output is `one_sided`."""
    least, mean, greatest = ranges
    centre = np.zeros_like(mean) if one_sided else (least + greatest) / 2
    # A wide channel hands part of its width to the weights (SmoothQuant), so that one scale suits all.
    reach = np.maximum(greatest - centre, centre - least) + 1e-4
    influence = np.sqrt((weight**2 / (weight**2).mean(axis=1, keepdims=True)).mean(axis=0)) + 1e-8
    scale = reach**_SMOOTHING / influence ** (1 - _SMOOTHING)
    low, high = ((least - centre) / scale).min(), ((greatest - centre) / scale).max()
    step = scale * (high - low) / _TOP
    origin = centre + step * np.round(_TOP * low / (high - low))

    integers, row_scale = _rounded(weight * step)
    # On average, the bias makes up for what rounding did to the weights.
    bias = bias + weight @ mean - (integers * row_scale) @ ((mean - origin) / step)
    # After a normalisation, OpenVINO 2026.5 would apply limits for each channel along the wrong axis.
    scaled = ops.add(ops.multiply(tokens, (1 / step)[None, None]), (-origin / step)[None, None])
    return _product(_levels(scaled, 0, _TOP), integers, row_scale, bias, then)


def bounded_affine(tokens: Node, weight: Array, bias: Array, reach: float, then: Activation | None = None) -> Node:
    """For values within `reach` of zero."""
    step = np.float32(reach / _MIDDLE)
    integers, row_scale = _rounded(weight * step)
    levels = _levels(tokens, -reach, reach * (_TOP - _MIDDLE) / _MIDDLE)
    return _product(levels, integers, row_scale, bias - _MIDDLE * (integers * row_scale).sum(axis=1), then)


def scaled_affine(tokens: Node, weight: Array, bias: Array) -> Node:
    """Each token gets a scale of its own."""
    step = ops.add(ops.multiply(ops.reduce_max(ops.abs(tokens), [-1], True), np.float32(1 / 127)), np.float32(1e-12))
    product = ops.multiply(bounded_affine(ops.divide(tokens, step), weight, np.zeros_like(bias), _MIDDLE), step)
    return ops.add(product, bias[None, None]) if bias.any() else product


def packed(weight: Array) -> Node:
    """Weights alone, in a quarter of the room, for where the time goes into reading them."""
    scale = _reach(weight) / np.float32(127) + np.float32(1e-12)
    return ops.multiply(ops.convert(ops.constant(_in_steps(weight, scale)), np.float32), scale)


def _rounded(weight: Array) -> tuple[Array, Array]:
    """Processors without VNNI add neighbouring products in 16 bits, so each pair must fit as well."""
    pairs = weight[:, ::2] + weight[:, 1::2]
    reach: Array = np.maximum(_reach(weight), _reach(pairs))
    row_scale = reach / np.float32(127) + np.float32(1e-20)
    return _in_steps(weight, row_scale), row_scale


def _reach(rows: Array) -> Array:
    """Each one's greatest magnitude. Copies of the weights are much of a first start, so this makes none."""
    return np.maximum(rows.max(axis=1, keepdims=True), -rows.min(axis=1, keepdims=True))


def _in_steps(weight: Array, step: Array) -> Array:
    return np.rint(steps := weight / step, out=steps).astype(np.int8)


def _levels(tokens: Node, least: float, greatest: float) -> Node:
    """Whole numbers from 0 to 255."""
    return ops.fake_quantize(tokens, *np.array([least, greatest, 0, _TOP], np.float32), _TOP + 1)


def _product(levels: Node, integers: Array, row_scale: Array, bias: Array, then: Activation | None) -> Node:
    """As a 1 x 1 convolution: with AVX2 alone, OpenVINO's integer matrix product is no quicker than floats."""
    outputs, inputs = integers.shape
    kernel = ops.multiply(ops.convert(ops.constant(integers[..., None, None]), np.float32), row_scale[..., None, None])
    image = ops.transpose(ops.reshape(levels, [1, 1, -1, inputs], False), [0, 3, 1, 2])
    image = ops.add(ops.convolution(image, kernel, [1, 1], [0, 0], [0, 0], [1, 1]), bias[None, :, None, None])
    return ops.reshape(ops.transpose(then(image) if then else image, [0, 2, 3, 1]), [1, -1, outputs], False)
