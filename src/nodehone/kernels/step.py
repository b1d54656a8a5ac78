"""The compiled step: gather, restart and react, in one pass over the rows.

A row is a run of cache-line-sized vectors. A vector holds either neighbouring classes of one
trial, or one class of many trials, one trial a lane. Rows are stored multiplied by D^-½, so
gathering on an unweighted graph only adds.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nodehone.core.probability import FLOOR
from nodehone.kernels.compilation import kernel
from nodehone.kernels.recurrence import Reaction, Recurrence
from nodehone.kernels.vectors import (
    VECTOR_BYTES,
    accumulate,
    exp,
    filled,
    first,
    largest_lane,
    load,
    load_first,
    maximum,
    minimum,
    prefetch,
    repeated,
    store,
    sum_of_lanes,
)

_MAX_ACCUMULATORS = 16  # vectors summed in one pass over a row's neighbours
_PREFETCH_LINES = 48  # how far ahead of the sum the neighbours' rows are requested
# A packed state is float16 times this, which then holds 2·10⁻¹² to 2: all of a probability.
PACKED_UNIT = 2.0**15
_BLOCK = 16  # rows that gather before any reacts, so that their reactions overlap in the processor
_TINY_MASS = 1e-30


class Layout(NamedTuple):
    """What a kernel is compiled for. In the class layout, the class count is not part of it."""

    dtype: str
    anchor_dtype: str
    row_vectors: int
    trial_lanes: bool
    lane_anchors: bool  # each lane has its own anchor, stored like the state
    prefetches: bool
    weighted: bool
    packed: bool  # the state has 16 bits a number, and its changes are not measured


@cache
def step_kernel(layout: Layout, recurrence: Recurrence) -> Callable[..., None]:
    """Compile the step, or load it from Numba's cache."""
    lanes = VECTOR_BYTES // np.dtype(layout.dtype).itemsize
    row_vectors, trial_lanes, lane_anchors, prefetches, weighted, packed = layout[2:]
    row = row_vectors * lanes
    accumulators = min(row_vectors, _MAX_ACCUMULATORS)
    span = accumulators * lanes
    per_line = 2 * lanes if packed else lanes
    ahead = max(2, _PREFETCH_LINES // -(-row // per_line))
    unit = PACKED_UNIT if packed else 1.0
    self_loops, clips = recurrence.self_loops, recurrence.clip is not None
    low, high = recurrence.clip or (0.0, 0.0)
    reaction = recurrence.reaction
    sharpens = reaction in (Reaction.SHARPEN, Reaction.SHARPEN_TO_ONE)
    softens = reaction in (Reaction.SOFTMAX, Reaction.ADD_SOFTMAX)
    keeps_mass, adds = reaction is Reaction.SHARPEN, reaction is Reaction.ADD_SOFTMAX

    def step(
        indptr: Any,
        indices: Any,
        edge_weights: Any,
        scale: Any,
        anchor: Any,
        weights: Any,
        classes: int,
        state: Any,
        result: Any,
        change: Any,
        begin: int,
        end: int,
    ) -> None:
        anchor_weight = load(weights, 0)
        neighbor_weight = load(weights, lanes) / unit
        strength = load(weights, 2 * lanes)
        zero, one = filled(strength, 0), filled(strength, 1)
        moved = zero
        sums, shares = np.empty(_BLOCK * row, weights.dtype), np.empty(row, weights.dtype)
        last_edge = len(indices) - 1

        for block in range(begin, end, _BLOCK):
            block_end = min(block + _BLOCK, end)
            for node in range(block, block_end):
                slot = (node - block) * row
                for start in range(0, row, span):
                    offset = min(start, row - span)  # a last, short span overlaps the one before
                    total = repeated(zero, accumulators)
                    if self_loops:
                        total = accumulate(total, state, node * row + offset, 1.0)
                    for edge in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
                        if prefetches:
                            soon = indices[np.uint64(min(int(edge) + ahead, last_edge))]
                            for line in range(0, span, per_line):
                                prefetch(state, soon * row + offset + line)
                        there = indices[edge] * row + offset
                        if weighted:
                            total = accumulate(total, state, there, edge_weights[edge])
                        else:
                            total = accumulate(total, state, there, 1.0)
                    store(sums, slot + offset, total)

            for node in range(block, block_end):
                here, slot = node * row, (node - block) * row
                own_scale = filled(zero, scale[np.uint64(node)])
                gathered_weight = neighbor_weight * own_scale
                mass, top = zero, filled(zero, -np.inf)
                for k in range(row_vectors):
                    real = lanes if trial_lanes else classes - k * lanes  # lanes without padding
                    if lane_anchors:
                        pull = load(anchor, here + k * lanes)
                    elif trial_lanes:
                        pull = filled(zero, anchor[np.uint64(node * row_vectors + k)])
                    else:
                        pull = load_first(zero, anchor, node * classes + k * lanes, real)
                    v = pull * anchor_weight + load(sums, slot + k * lanes) * gathered_weight
                    if clips:
                        v = minimum(maximum(v, low), high)
                    store(sums, slot + k * lanes, v)
                    mass, top = mass + v, maximum(top, first(v, real, -np.inf))

                factor = zero
                if sharpens or softens:
                    if not trial_lanes:
                        mass, top = sum_of_lanes(mass), largest_lane(top)
                    inverse = one / maximum(mass, _TINY_MASS)
                    steepness = strength * inverse
                    total_share = zero
                    for k in range(row_vectors):
                        real = lanes if trial_lanes else classes - k * lanes
                        v = load(sums, slot + k * lanes)
                        if sharpens:  # softmax(ln p + ηp) ∝ p·exp(η(p − max p))
                            share = maximum(v * inverse, FLOOR) * exp((v - top) * steepness)
                        else:
                            share = exp(v - top)
                        share = first(share, real, 0)
                        store(shares, k * lanes, share)
                        total_share = total_share + share
                    if not trial_lanes:
                        total_share = sum_of_lanes(total_share)
                    factor = (mass if keeps_mass else strength if adds else one) / total_share

                stored_scale = own_scale * unit
                for k in range(row_vectors):
                    v = load(sums, slot + k * lanes)
                    if sharpens or softens:
                        reacted = load(shares, k * lanes) * factor
                        v = v + reacted if adds else reacted
                    v = v * stored_scale
                    store(result, here + k * lanes, v)
                    if not packed:
                        difference = v - load(state, here + k * lanes)
                        moved = maximum(moved, maximum(difference, zero - difference))
        store(change, 0, moved)

    return kernel(repr((layout, recurrence)).encode())(step)
