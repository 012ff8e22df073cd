"""The faces of each part of a mob or player."""

from hewer.world.render.art.blocks import Faces
from hewer.world.render.art.brush import Tile, X, Y, grain, noise, over, sketch

SKIN = 0xD09C78
SHIRT = 0xC8562C
_ROT = 0x4E8238
_BONE = 0xD2D2CC
_BLACK = 0x121212
_WHITE = 0xF4F4F0
_PINK = 0xF0A4A2


def _part(hide: Tile, front: str = ".", top: Tile | None = None, **palette: int) -> Faces:
    return hide if top is None else top, hide, hide, sketch(hide, front, k=_BLACK, w=_WHITE, **palette)


def _shod(hide: Tile, colour: int) -> Faces:
    return _part(over(hide, Y > 12, colour), top=hide)


def skins() -> dict[str, Faces]:
    hair = grain(0x46301A)
    fleece = grain(0xECECE8, 0.06, 2, 2)
    dark = grain(0x3A322C, 0.25, 2, 2)
    mottled = over(grain(0x50BC46, 0.3, 2, 2), noise("creeper", 2, 2) > 0.88, 0xB4DCAC)
    hide = grain(0x4C3826)
    pink = grain(_PINK, 0.04, 2, 2)
    bone = grain(_BONE, 0.06)
    rot = grain(_ROT, 0.14, 2, 2)
    ribs = over(bone, (Y % 4 > 1) & (abs(X - 7.5) > 1) & (Y < 14), 0x383838)
    return {
        "player_head": _part(
            over(grain(SKIN, 0.03), Y < 6, hair),
            "........ ........ .ssssss. ........ .wb..bw. ........ ...mm... ........",
            hair,
            s=SKIN,
            b=0x2C6838,
            m=0x8A4C3C,
        ),
        "player_body": _part(over(grain(SHIRT, 0.06), Y > 13, 0x3A2A1A)),
        "player_arm": _part(over(grain(SKIN, 0.03), Y < 6, SHIRT), top=grain(SHIRT)),
        "player_leg": _shod(grain(0x44506C), 0x3A2A1A),
        "zombie_head": _part(
            over(rot, Y < 3, 0x345C26),
            "........ ........ ........ .kk..kk. .kk..kk. ...dd... ..dddd.. ........",
            d=0x2C4C20,
        ),
        "zombie_body": _part(grain(0x12A0A4, 0.1), ".gg. .... .... .... .... ...g", g=_ROT),
        "zombie_arm": _part(rot),
        "zombie_leg": _shod(grain(0x463CA0), 0x505050),
        "skeleton_head": _part(
            bone, "........ ........ ........ .kk..kk. .kk..kk. ...dd... .dddddd. ........", d=0x585858
        ),
        "skeleton_body": _part(ribs, top=bone),
        "bone": _part(bone),
        "bow": _part(grain(0x74542A)),
        "arrow": _part(grain(0x8A6A3A)),
        "creeper_head": _part(mottled, "........ ........ .kk..kk. .kk..kk. ...kk... ..kkkk.. ..kkkk.. ..k..k.."),
        "creeper_body": _part(mottled),
        "creeper_leg": _shod(mottled, 0x204A1C),
        "spider_head": _part(
            dark, "........ r......r ........ .rr..rr. .rr..rr. ........ ..d..d.. ..d..d..", r=0xFF2020, d=0x807060
        ),
        "spider_body": _part(dark),
        "spider_leg": _part(grain(0x2A2420, 0.2)),
        "cow_body": _part(over(hide, noise("cow", 5, 5) > 0.66, 0xE0E0DC)),
        "cow_head": _part(hide, "...www.. ...ww... ...w.... wk....kw ........ ..pppp.. .pkppkp. .pppppp.", p=0xC8B0A8),
        "cow_leg": _shod(over(hide, Y > 8, 0xD0D0CC), 0x2A2420),
        "pig_body": _part(pink),
        "pig_head": _part(pink, "........ ........ ........ kw....wk ........ ........ ........ ........"),
        "pig_snout": _part(grain(0xE48488, 0.03), ".... d..d ....", d=0x8A4448),
        "pig_leg": _shod(pink, 0xA86C68),
        "wool": _part(fleece),
        "sheep_skin": _part(grain(0xD4B4A0)),
        "sheep_head": _part(fleece, "...... ssssss kwsswk ssssss .spps. .spps.", s=0xB89880, p=0xECA8A8),
        "sheep_leg": _shod(over(grain(0xB89880), Y < 7, fleece), 0x54443A),
        "feather": _part(grain(_WHITE, 0.04)),
        "wing": _part(grain(0xD4D4D8, 0.06)),
        "chicken_head": _part(grain(_WHITE, 0.04), ".... k..k .... .... .... ...."),
        "beak": _part(grain(0xECB030)),
        "wattle": _part(grain(0xE41818)),
    }
