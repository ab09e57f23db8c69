"""Matrix products in 8-bit integers, given the range that each input channel takes on real pictures."""

import numpy as np

from svmem.models.graphs.layers import Array, Node
from svmem.models.graphs.runtime import ops

_TOP = 255
_SMOOTHING = 0.65


def quantised_affine(tokens: Node, weight: Array, bias: Array, ranges: Array, one_sided: bool) -> Node:
    """`ranges` holds each channel's least, mean and greatest value. A GELU's output is `one_sided`."""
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
    weights = ops.multiply(ops.convert(ops.constant(integers), np.float32), row_scale)
    return ops.add(ops.matmul(_levels(tokens, origin, step, one_sided), weights, False, True), bias[None, None])


def _rounded(weight: Array) -> tuple[Array, Array]:
    """Processors without VNNI add neighbouring products in 16 bits, so each pair must fit as well."""
    pairs = weight[:, ::2] + weight[:, 1::2]
    row_scale = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1))[:, None] / 127
    return np.round(weight / row_scale).astype(np.int8), row_scale


def _levels(tokens: Node, origin: Array, step: Array, follows_a_product: bool) -> Node:
    """Whole numbers from 0 to 255, in the form that OpenVINO folds into the step before."""
    zero, top = np.float32(0), np.float32(_TOP)
    if follows_a_product:
        return ops.fake_quantize(tokens, origin[None, None], (origin + _TOP * step)[None, None], zero, top, _TOP + 1)
    # After a normalisation, OpenVINO 2026.5 would apply limits for each channel along the wrong axis.
    scaled = ops.add(ops.multiply(tokens, (1 / step)[None, None]), (-origin / step)[None, None])
    return ops.fake_quantize(scaled, zero, top, zero, top, _TOP + 1)
