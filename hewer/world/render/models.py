"""Entities as lists of boxes, in sixteenths of a block. A model stands on the origin and faces +z."""

from typing import NamedTuple

import numpy as np

from hewer.core.rules import ENTITIES
from hewer.world.render.tiles import SKINS, TEXELS


class Part(NamedTuple):
    skin: str
    box: tuple[float, float, float, float, float, float]
    swing: float = 0
    """How far the part's foot moves along z with the stride, for each unit of its height."""
    droop: float = 0
    """How far it falls, and then how far it moves along z, for each unit of x."""
    fan: float = 0


def _centred(skin: str, width: float, y: tuple[float, float], z: tuple[float, float]) -> Part:
    return Part(skin, (-width / 2, y[0], z[0], width / 2, y[1], z[1]))


def _pair(
    skin: str, x: tuple[float, float], y: tuple[float, float], z: tuple[float, float], swing: float = 0
) -> list[Part]:
    return [
        Part(skin, (x[0], y[0], z[0], x[1], y[1], z[1]), swing),
        Part(skin, (-x[1], y[0], z[0], -x[0], y[1], z[1]), -swing),
    ]


def _four_legs(skin: str, outer: float, height: float, front: float, back: float) -> list[Part]:
    x, y = (outer - 4, outer), (0, height)
    return [*_pair(skin, x, y, (front - 4, front), 1), *_pair(skin, x, y, (back, back + 4), -1)]


def _upright(name: str) -> list[Part]:
    return [_centred(f"{name}_head", 8, (23, 31), (-4, 4)), _centred(f"{name}_body", 8, (12, 23), (-2, 2))]


def _sheep(coat: Part) -> list[Part]:
    return [coat, _centred("sheep_head", 7, (15, 22), (6, 14)), *_four_legs("sheep_leg", 5, 11, 7, -8)]


def _spider_legs() -> list[Part]:
    fans = ((3, 0.55), (1.5, 0.18), (0, -0.18), (-1.5, -0.55))
    return [
        Part(
            "spider_leg",
            (min(2 * side, 15 * side), 9, z - 1, max(2 * side, 15 * side), 11, z + 1),
            0,
            0.6 * side,
            k * side,
        )
        for side in (1, -1)
        for z, k in fans
    ]


_MODELS: dict[str, list[Part]] = {
    "none": [],
    "player": [
        *_upright("player"),
        *_pair("player_arm", (4, 8), (11, 23), (-2, 2), -0.8),
        *_pair("player_leg", (0, 4), (0, 12), (-2, 2), 1),
    ],
    # A drop or a falling block wears its own item's tiles in place of a skin.
    "item": [_centred("own", 4.5, (1, 5.5), (-2.25, 2.25))],
    "arrow": [_centred("arrow", 1.2, (1, 2.2), (-6, 3)), _centred("feather", 3, (0.1, 3.1), (-7, -5))],
    "falling_block": [_centred("own", 15.7, (0, 15.7), (-7.85, 7.85))],
    "zombie": [
        *_upright("zombie"),
        *_pair("zombie_arm", (4, 8), (19, 23), (-2, 10)),
        *_pair("zombie_leg", (0, 4), (0, 12), (-2, 2), 1),
    ],
    "skeleton": [
        *_upright("skeleton"),
        *_pair("bone", (4, 6), (20, 22), (-1, 10)),
        *_pair("bone", (1, 3), (0, 12), (-1, 1), 1),
        Part("bow", (-5.8, 13, 10, -4.2, 29, 11.5)),
    ],
    "creeper": [
        _centred("creeper_head", 8, (18, 26), (-4, 4)),
        _centred("creeper_body", 8, (6, 18), (-2, 2)),
        *_four_legs("creeper_leg", 4, 6, 6, -6),
    ],
    "spider": [
        _centred("spider_head", 8, (5, 13), (3, 11)),
        _centred("spider_leg", 6, (6, 12), (-3, 3)),
        _centred("spider_body", 10, (5, 13), (-14, -3)),
        *_spider_legs(),
    ],
    "cow": [
        _centred("cow_body", 12, (11, 21), (-9, 9)),
        _centred("cow_head", 8, (15, 23), (8, 14)),
        *_pair("bone", (4, 5), (21, 24.5), (10, 11)),
        *_four_legs("cow_leg", 6, 11, 8, -9),
    ],
    "pig": [
        _centred("pig_body", 10, (6, 14), (-8, 8)),
        _centred("pig_head", 8, (8, 16), (6, 13)),
        _centred("pig_snout", 4, (9, 12), (13, 14)),
        *_four_legs("pig_leg", 5, 6, 7, -8),
    ],
    "sheep": _sheep(_centred("wool", 12, (10, 20), (-9, 9))),
    "chicken": [
        _centred("feather", 6, (4, 10), (-4, 4)),
        _centred("chicken_head", 4, (8, 14), (3, 6)),
        _centred("beak", 4, (10.5, 12), (6, 8)),
        _centred("wattle", 2, (8.5, 10.5), (6, 7.2)),
        *_pair("wing", (3, 4), (6, 10), (-3, 3)),
        *_pair("beak", (1, 2.2), (0, 4), (-0.5, 1), 1),
    ],
    "shorn_sheep": _sheep(_centred("sheep_skin", 8, (11, 17), (-8, 8))),
    "flat_item": [_centred("own", 7, (0.5, 7.5), (0, 0))],
}
_ORDER = (*ENTITIES, "shorn_sheep", "flat_item")
SHORN_SHEEP = len(ENTITIES)
FLAT_ITEM = len(ENTITIES) + 1
_PARTS = [part for name in _ORDER for part in _MODELS[name]]

SKIN_NAMES = tuple(dict.fromkeys(part.skin for part in _PARTS if part.skin != "own"))
ATLAS_SIZE = (SKINS + 4 * len(SKIN_NAMES)) * TEXELS
FIRST_PART = np.cumsum([0, *(len(_MODELS[name]) for name in _ORDER)])
PART_SHAPE = np.array([(*np.divide(part.box, 16), part.swing, part.droop, part.fan) for part in _PARTS], np.float32)
PART_TILE = np.array([-1 if part.skin == "own" else SKINS + 4 * SKIN_NAMES.index(part.skin) for part in _PARTS])


def _extent(parts: list[Part]) -> tuple[float, float]:
    radius = height = 0.0
    for _, (x0, y0, z0, x1, y1, z1), swing, _, fan in parts:
        x = max(-x0, x1)
        radius = max(radius, float(np.hypot(x, max(-z0, z1) + abs(swing) * (y1 - y0) * MOST_SWING + abs(fan) * x)))
        height = max(height, y1)
    return radius / 16, height / 16


MOST_SWING = 0.55
EXTENT = np.array([_extent(_MODELS[name]) for name in _ORDER])
"""By model: the radius and height of a cylinder that holds it in any pose."""
