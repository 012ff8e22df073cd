import numpy as np
import pytest
from PIL import Image

from hewer.core.blocks import BLOCK
from hewer.core.errors import HewerError
from hewer.core.rules import ITEMS
from hewer.world.render import resource_pack
from hewer.world.render.atlas import texels
from hewer.world.render.look import Look, read_look, read_looks
from hewer.world.render.tiles import BOTTOM, ICONS, SIDE, SKINS, SPRITES, TEXELS, TOP

RED, BLUE = (200, 0, 0, 255), (0, 0, 200, 255)


def tiles(look):
    return look.texels().view(np.uint8).reshape(-1, TEXELS, 4).astype(int)


def face(look, block, which=SIDE):
    return tiles(look)[4 * BLOCK[block] + which, :256]


def pack(folder, **pictures):
    for name, picture in pictures.items():
        path = folder / f"{name.replace('__', '/')}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        (Image.new("RGBA", (16, 16), picture) if isinstance(picture, tuple) else picture).save(path)
    return folder


def test_the_plain_look_is_the_atlas_itself_and_equal_looks_share_one():
    assert read_look(None).texels() is read_look(" Plain ").texels() is read_look({"light": 0.5}).texels() is texels()
    assert read_look({"hue": 60}).texels() is read_look({"hue": 60, "fog": 0.5}).texels()


def test_a_palette_turns_colours_and_keeps_greys_brightness_and_the_hud():
    turned, grey, plain = read_look({"hue": 120}), read_look("grey"), Look()
    assert face(plain, "oak_leaves")[:, :3].mean(0).argmax() == 1
    assert face(turned, "oak_leaves")[:, :3].mean(0).argmax() == 2
    assert np.allclose(turned.colour_matrix @ [90, 90, 90], 90)
    assert np.allclose([0.299, 0.587, 0.114] @ turned.colour_matrix, [0.299, 0.587, 0.114])
    assert np.ptp(tiles(grey)[:SPRITES, :, :3], axis=-1).max() <= 1
    assert (tiles(grey)[SPRITES:SKINS] == tiles(plain)[SPRITES:SKINS]).all()


def test_a_variation_changes_every_material_but_not_what_is_clear():
    one, two, plain = Look(textures=1), Look(textures=2), Look()
    for block in ("stone", "oak_log", "sand", "water"):
        assert abs(face(one, block) - face(two, block)).mean() > 1 < abs(face(one, block) - face(plain, block)).mean()
    assert (tiles(one)[:, :256, 3].sum(1) == tiles(plain)[:, :256, 3].sum(1)).all()


def test_random_looks_follow_the_seed_and_stay_within_their_number():
    look = read_look({"variations": 5})
    drawn = [look.for_seed(seed) for seed in range(200)]
    assert drawn == [look.for_seed(seed) for seed in range(200)]
    assert len({(one.textures, one.hue, one.saturation) for one in drawn}) == 5 and len(set(drawn)) > 150
    assert all(read_look(one.settings()) == one == one.for_seed(7) for one in drawn)


def test_worlds_take_a_list_of_looks_in_turn():
    assert read_looks(["grey", None], 3) == [Look(saturation=0), Look(), Look(saturation=0)]
    with pytest.raises(HewerError, match="lists 2 looks for 1 world"):
        read_looks(["grey", None], 1)


def test_a_pack_in_the_games_layout_replaces_what_it_has_and_no_more(tmp_path):
    strip = Image.new("RGBA", (32, 96), BLUE)
    strip.paste(RED, (0, 0, 32, 32))
    inside = "assets__minecraft__textures__"
    pictures = {
        f"{inside}block__oak_log": RED,
        f"{inside}block__Oak Log Top": Image.new("RGBA", (128, 128), BLUE).convert("P"),
        f"{inside}block__lava_still": strip,
        f"{inside}block__grass_block_top": Image.new("L", (16, 16), 140),
        f"{inside}block__oak_planks": (0, 0, 0, 0),
        f"{inside}block__sugar_cane": RED,
        f"{inside}item__sugar_cane": BLUE,
        f"{inside}painting__stone": RED,
    }
    look = read_look(pack(tmp_path, **pictures))
    assert (face(look, "oak_log") == RED).all() and (face(look, "lava") == RED).all()
    assert abs(face(look, "oak_log", TOP) - BLUE).max() < 5 > abs(face(look, "oak_log", BOTTOM) - BLUE).max()
    assert (face(look, "sugar_cane") == RED).all() and (tiles(look)[ICONS + ITEMS.index("sugar_cane")] == BLUE).all()
    assert face(look, "grass_block", TOP)[0, :3].argmax() == 1, "the game's grey grass is coloured"
    assert (face(look, "oak_planks")[:, 3] == 255).all(), "no pack lets a player see through a block"
    assert (face(look, "stone") == face(Look(), "stone")).all()
    assert len(look.files()) == 7 and read_look(look.settings()) == look


def test_a_pack_with_minetests_names_lays_its_ores_over_its_stone(tmp_path):
    flecks = Image.new("RGBA", (16, 16))
    flecks.paste(RED, (0, 0, 16, 8))
    look = read_look(pack(tmp_path, default_stone=BLUE, default_mineral_iron=flecks, default_aspen_tree=RED))
    ore = face(look, "iron_ore")
    assert (ore[:128] == RED).all() and (ore[128:] == BLUE).all() and (face(look, "birch_log") == RED).all()


def test_what_is_no_look_is_refused_in_one_line(tmp_path, monkeypatch):
    (tmp_path / "pack.zip").write_bytes(b"PK")
    (tmp_path / "torn").mkdir()
    (tmp_path / "torn/stone.png").write_bytes(b"\x89PNG\r\n")
    monkeypatch.setattr(resource_pack, "MAX_PIXELS", 400)
    for spec, message in (
        ("gray", "look must be plain, grey, random or a pack's folder"),
        ({"hew": 3}, "did you mean 'hue'"),
        ({"fog": 0}, "fog must be a number from 0.1 to 1"),
        (7, "look must be a name"),
        (tmp_path / "pack.zip", "unpack pack.zip first"),
        ({"pack": tmp_path / "gone"}, "there is no resource pack"),
        (pack(tmp_path / "photos", holiday=RED), "no texture that Hewer knows"),
        (tmp_path / "torn", "stone.png cannot be read"),
        (pack(tmp_path / "huge", stone=Image.new("L", (32, 32))), "more than 400 pixels"),
    ):
        with pytest.raises(HewerError, match=message):
            read_look(spec)
