"""Walks eight rays through the air at once, in vector registers. It stops each where `camera.walk` would."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from hewer.core.blocks import AIR
from hewer.core.jit import Bytes, kernel
from hewer.world.render.camera import CAMERA, KEY_SHIFT, STRIP, Camera, state_at

LANES = 8
_BYTE, _WORD, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_WORDS, _LONGS = ir.VectorType(_WORD, LANES), ir.VectorType(_LONG, LANES)
_TIES = (1, 3, 2)
"""Full keys that tie in distance are ordered by their steps. These small numbers keep that order."""


def _all(value: int, kind: ir.VectorType = _WORDS) -> ir.Constant:
    return ir.Constant(kind, [value] * LANES)


class _Packet:
    """Writes the LLVM code. A lane's key is cut to 32 bits: its distance, then three bits to break ties."""

    def __init__(self, builder: ir.IRBuilder, camera: Any, pool: Any, first: Any) -> None:
        self.builder, self.pool, self.first = builder, pool, first
        self.camera = builder.bitcast(camera, _BYTE.as_pointer())

    def field(self, name: str, kind: ir.Type) -> Any:
        start = self.builder.gep(self.camera, [_LONG(CAMERA.fields[name][1])])  # type: ignore[index]
        return self.builder.bitcast(start, kind.as_pointer())

    def row(self, name: str, row: int) -> Any:
        b = self.builder
        return b.bitcast(b.gep(self.field(name, _LONG), [b.add(self.first, _LONG(row * STRIP))]), _LONGS.as_pointer())

    def distance(self, key: Any) -> Any:
        b = self.builder
        whole = b.lshr(b.add(key, _all(1 << KEY_SHIFT - 1, _LONGS)), _all(KEY_SHIFT, _LONGS))
        return b.shl(b.trunc(whole, _WORDS), _all(3))

    def key(self, distance: Any, step: Any) -> Any:
        b = self.builder
        whole = b.zext(b.lshr(b.add(distance, _all(4)), _all(3)), _LONGS)
        return b.add(b.shl(whole, _all(KEY_SHIFT, _LONGS)), step)

    def states(self, place: Any) -> Any:
        """As `camera.pool_index`, for each lane."""
        b, rows, states = self.builder, self.field("rows", _WORD), _all(0)
        row = b.and_(b.lshr(place, _all(4)), _all(1023))
        offset = b.or_(b.and_(place, _all(15)), b.and_(b.lshr(place, _all(6)), _all(0x7F00)))
        for lane in map(_WORD, range(LANES)):
            start = b.load(b.gep(rows, [b.zext(b.extract_element(row, lane), _LONG)]))
            index = b.zext(b.add(start, b.extract_element(offset, lane)), _LONG)
            states = b.insert_element(states, b.zext(b.load(b.gep(self.pool, [index])), _WORD), lane)
        return states

    def spread(self, value: Any) -> Any:
        first = self.builder.insert_element(_all(0), self.builder.trunc(value, _WORD), _WORD(0))
        return self.builder.shuffle_vector(first, first, _all(0))

    def walk(self, start: Any) -> None:
        b = self.builder
        full = [b.load(self.row("keys", row), align=8) for row in range(7)]
        spare = _all(64 - KEY_SHIFT, _LONGS)
        long_steps = [b.ashr(b.shl(key, spare), spare) for key in full[:3]]
        steps = [b.ashr(b.shl(b.trunc(step, _WORDS), _all(8)), _all(8)) for step in long_steps]
        ties = [b.select(b.icmp_signed(">", steps[n], _all(0)), _all(_TIES[n]), _all(-_TIES[n])) for n in range(3)]
        *strides, limit = (self.distance(key) for key in full[3:])
        running = [*(b.add(self.distance(full[n]), ties[n]) for n in range(3)), self.spread(start)]
        moving = [cgutils.alloca_once_value(b, value) for value in running]
        kept = [cgutils.alloca_once_value(b, _all(0)) for _ in range(6)]
        going = cgutils.alloca_once_value(b, _all(-1))

        loop, done = b.append_basic_block(), b.append_basic_block()
        b.branch(loop)
        b.position_at_end(loop)
        x, y, z, place = (b.load(slot) for slot in moving)
        level = b.select(b.icmp_signed("<", x, z), x, z)
        key = b.select(b.icmp_signed("<", level, y), level, y)
        on = [b.icmp_signed("==", key, axis) for axis in (x, y, z)]
        after = [b.add(axis, b.select(on[n], strides[n], _all(0))) for n, axis in enumerate((x, y, z))]
        step = b.select(on[0], steps[0], b.select(on[1], steps[1], steps[2]))
        entered = b.add(place, step)
        # A lane that has stopped keeps its results but walks on, so that no step waits for the last one's loads.
        for slot, value in zip(moving, (*after, entered), strict=True):
            b.store(value, slot)
        active, within = b.icmp_signed("<", b.load(going), _all(0)), b.icmp_signed("<=", key, limit)
        for slot, value in zip(kept, (*after, key, step, b.select(within, entered, place)), strict=True):
            b.store(b.select(active, value, b.load(slot)), slot)
        active = b.and_(b.and_(active, within), b.icmp_signed("==", self.states(entered), _all(0)))
        b.store(b.sext(active, _WORDS), going)
        b.cbranch(b.icmp_unsigned("!=", b.bitcast(active, _BYTE), _BYTE(0)), loop, done)

        b.position_at_end(done)
        *after, key, step, place = (b.load(slot) for slot in kept)
        last = long_steps[0]
        for n in range(3):
            b.store(self.key(after[n], long_steps[n]), self.row("keys", n), align=8)
            last = b.select(b.icmp_signed("==", step, steps[n]), long_steps[n], last)
        b.store(self.key(key, last), self.row("stops", 0), align=8)
        b.store(b.zext(place, _LONGS), self.row("stops", 1), align=8)


@intrinsic
def _walk_packet(context: Any, camera: Any, pool: Any, start: Any, first: Any) -> Any:
    def build(target: Any, builder: Any, signature: Any, args: Any) -> None:
        cells = target.make_array(signature.args[1])(target, builder, args[1]).data
        _Packet(builder, args[0], cells, args[3]).walk(args[2])

    return numba.none(camera, pool, numba.int64, numba.int64), build


_packet: Any = _walk_packet


@kernel
def walk_strip(camera: Camera, pool: Bytes, count: int) -> None:
    """Walk the strip's first `count` rays through the air, into `camera.stops` and their keys.

    The places in `stops` carry no index into the `blocks` grid.
    """
    if state_at(camera, pool, camera.place) != AIR:
        for n in range(count):
            camera.stops[0, n], camera.stops[1, n] = 0, camera.place
        return
    for first in range(0, count, LANES):
        _packet(camera, pool, camera.place, first)
