"""The layers after the stem, for one tick of each of some episodes, and the draw of their actions."""

import math

import numpy as np

from hewer._jit.compiler import Floats, Ints, Singles, entry
from hewer._jit.products import TILE, load
from hewer._jit.simd import LANES, anywhere, lane
from hewer.policies.visual.kernels.matrices import Singles2, multiply

_UNLIKELY = 20
"""A choice whose tempered logit is this far below the highest is never drawn."""


@entry
def linear(out: Singles, x: Singles, panels: Singles2, bias: Singles) -> None:
    """Both `out` and `x` are rows, end to end. A panel is `TILE` columns of weights, and is read once for all rows."""
    wide = len(bias)
    depth = panels.shape[1] // TILE
    rows = len(x) // depth
    for row in range(rows):
        for n in range(wide):
            out[np.uint64(row * wide + n)] = bias[n]
    for n in range(len(panels)):
        multiply((out[n * TILE :], wide, 1), (x, depth, 1), (panels[n], TILE, 1), rows, depth, TILE, True)


@entry
def normalise(out: Singles2, x: Singles2, weight: Singles, bias: Singles) -> None:
    """A layer norm of each row."""
    wide = len(weight)
    for row in range(len(x)):
        total = 0.0
        squares = 0.0
        for n in range(wide):
            total += x[row, n]
            squares += float(x[row, n]) ** 2
        mean = total / wide
        scale = 1 / math.sqrt(max(squares / wide - mean * mean, 0) + 1e-5)
        for n in range(wide):
            out[row, n] = (x[row, n] - mean) * scale * weight[n] + bias[n]


@entry
def attend(out: Singles, now: Singles, past: Singles2, tick: int, lags: Singles2, heads: int, logits: Floats) -> None:
    """One episode's attention, as in `transformer.Attention`.

    Args:
        out: For what is attended to.
        now: This tick's query, key and value, and each head's weights for the rows of `lags`.
        past: The keys and values of the latest ticks, in a ring. This tick's are put in.
        tick: How many ticks have gone before.
        lags: Biases, with a column for each lag.
        heads: How many heads.
        logits: Room for a number for each lag.
    """
    wide = len(out)
    size = wide // heads
    window = len(past)
    known = min(tick + 1, window)
    for n in range(2 * wide):
        past[tick % window, n] = now[np.uint64(wide + n)]
    for head in range(heads):
        query = now[head * size : (head + 1) * size]
        mixed = out[head * size : (head + 1) * size]
        top = -math.inf
        for lag in range(known):
            key = past[(tick - lag) % window][head * size :]
            logit = 0.0
            for n in range(size):
                logit += query[n] * key[n]
            logit /= size
            for n in range(len(lags)):
                logit += now[3 * wide + head * len(lags) + n] * lags[n, lag]
            logits[lag] = logit
            top = max(top, logit)
        total = 0.0
        for lag in range(known):
            logits[lag] = math.exp(logits[lag] - top)
            total += logits[lag]
        for n in range(size):
            mixed[n] = 0
        for lag in range(known):
            value = past[(tick - lag) % window][wide + head * size :]
            share = np.float32(logits[lag] / total)
            for n in range(size):
                mixed[n] += share * value[n]


@entry
def draw(out: Ints, logits: Singles2, chances: Floats, temperature: float, likely: Ints, totals: Floats) -> None:
    """A choice for each row, from a uniform number for each. At a temperature of 0 it is the likeliest.

    A row's length is a multiple of `TILE`. `likely` and `totals` are room for as many numbers.
    """
    for row in range(len(logits)):
        scores = logits[row]
        highest = load(scores, 0)
        for n in range(0, len(scores), LANES):
            highest = max(highest, load(scores, n))
        top = lane(highest, 0)
        for n in range(LANES):
            top = max(top, lane(highest, n))
        least = np.float32(top - _UNLIKELY * temperature)
        count = 0
        total = 0.0
        for first in range(0, len(scores), LANES):
            if anywhere(load(scores, first) >= least):  # few choices have any chance
                for n in range(first, first + LANES):
                    if scores[n] >= least:
                        total += math.exp((scores[n] - top) / temperature) if temperature else count == 0
                        likely[count] = n
                        totals[count] = total
                        count += 1
        out[row] = -1  # as it stays if the logits are not numbers
        for n in range(count):
            if totals[n] >= chances[row] * total:
                out[row] = likely[n]
                break
