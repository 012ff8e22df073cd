"""Keeping out of other players' way. Bots that reason alike choose alike, and then stand in each other's crosshair."""

import math

from hewer.core.geometry import Cell, Vec
from hewer.core.percept import VisibleEntity, flat_distance
from hewer.policies.scripted.body import Body

ELBOW_ROOM = 4


def others(body: Body) -> list[VisibleEntity]:
    """The other players in view."""
    return [seen for seen in body.now.entities if seen.kind == "player"]


def crowded(company: list[VisibleEntity], point: Vec | Cell, room: float = ELBOW_ROOM) -> bool:
    """Whether any of some players is near a point."""
    return any(flat_distance(seen.pos, point) < room and abs(seen.pos[1] - point[1]) < 2 * room for seen in company)


def side_away_from(body: Body, other: VisibleEntity) -> tuple[int, int]:
    """The step along x or z that leads away from another player. Two who ask at once are given opposite sides."""
    dx, dz = body.now.x - other.pos[0], body.now.z - other.pos[2]
    if math.hypot(dx, dz) < 0.02:
        dx, dz = body.random.uniform(-1, 1), body.random.uniform(-1, 1)
    return (1 if dx > 0 else -1, 0) if abs(dx) > abs(dz) else (0, 1 if dz > 0 else -1)
