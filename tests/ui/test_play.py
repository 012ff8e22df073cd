"""The play window, driven by posted events on SDL's dummy display."""

import pygame
import pytest

from hewer.ui.inventory_menu import draw_menu
from hewer.ui.play import Window
from tests.envs.kit import at, make, scene


@pytest.fixture
def window():
    start = scene(at((0, 65, 3), "dirt"), at((2, 65, 0), "chest"), inventory={"oak_log": 2, "stone": 5})
    yield Window(make("Sandbox", start=start), 0, (36, 64))
    pygame.quit()


def send(window, kind, ticks=1, **details):
    pygame.event.post(pygame.event.Event(kind, details))
    for _ in range(ticks):
        window.tick()


def click_on(window, command):
    (place,) = [box for box, entry in draw_menu(window.screen, pygame.Font(), window.obs) if entry.command == command]
    send(window, pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_LEFT, pos=place.center)


def test_keys_and_mouse_move_look_and_dig(window):
    truth = window.env.unwrapped.truth
    send(window, pygame.MOUSEBUTTONDOWN, 25, button=pygame.BUTTON_LEFT)
    assert truth.block_at(0, 65, 3) == "air"
    send(window, pygame.MOUSEBUTTONUP, button=pygame.BUTTON_LEFT)
    send(window, pygame.KEYDOWN, 10, key=pygame.K_w)
    send(window, pygame.KEYUP, 20, key=pygame.K_w)
    assert 2 < truth.pos[2] < 3.5
    send(window, pygame.MOUSEMOTION, 2, rel=(200, -100))
    assert (truth.yaw, truth.pitch) == pytest.approx((30, -15))
    send(window, pygame.MOUSEWHEEL, y=1)
    assert window.obs["held"] == 8


def test_crafting_by_menu_and_by_typing(window):
    truth = window.env.unwrapped.truth
    send(window, pygame.KEYDOWN, key=pygame.K_e)
    click_on(window, "craft oak_planks")
    send(window, pygame.KEYDOWN, key=pygame.K_e)
    for text in ("craft stik", "craft stick"):
        send(window, pygame.TEXTINPUT, text="/")
        send(window, pygame.TEXTINPUT, text=text)
        send(window, pygame.KEYDOWN, key=pygame.K_RETURN)
    assert truth.inventory == {"oak_log": 1, "stone": 5, "oak_planks": 2, "stick": 4}


def test_a_chest_in_use_shows_in_the_menu(window):
    truth = window.env.unwrapped.truth
    send(window, pygame.MOUSEMOTION, rel=(-600, 0))
    send(window, pygame.MOUSEBUTTONDOWN, button=pygame.BUTTON_RIGHT)
    send(window, pygame.KEYDOWN, key=pygame.K_e)
    click_on(window, "deposit stone")
    assert truth.contents_at(2, 65, 0) == {"stone": 5}
    click_on(window, "withdraw stone")
    assert truth.inventory["stone"] == 5


def test_escape_pauses_and_then_quits(window):
    send(window, pygame.KEYDOWN, 5, key=pygame.K_ESCAPE)
    assert (window.env.unwrapped.truth.tick, window.open) == (0, True)
    send(window, pygame.KEYDOWN, key=pygame.K_ESCAPE)
    assert not window.open
