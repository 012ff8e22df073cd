"""Playing by keyboard and mouse. A person gives the same actions as any controller."""

from collections import deque
from typing import Any

import gymnasium as gym

from hewer.core import action as keys
from hewer.core.action import Action, parse_command
from hewer.core.errors import HewerError
from hewer.envs.env import base_of
from hewer.runtime.extras import needing_extra
from hewer.ui.inventory_menu import Entry, draw_menu

with needing_extra("play"):
    import pygame

HELP = "WASD, Space, Shift, Ctrl: move    Mouse: look, dig, use    E: craft    /: command    Q: drop    Esc: pause"
KEYS = {
    pygame.K_w: keys.FORWARD,
    pygame.K_s: keys.BACK,
    pygame.K_a: keys.LEFT,
    pygame.K_d: keys.RIGHT,
    pygame.K_SPACE: keys.JUMP,
    pygame.K_LSHIFT: keys.SNEAK,
    pygame.K_LCTRL: keys.SPRINT,
    pygame.K_q: keys.DROP,
    **{pygame.K_1 + slot: keys.HOTBAR_1 << slot for slot in range(9)},
}
CLICKS = {pygame.BUTTON_LEFT: keys.ATTACK, pygame.BUTTON_RIGHT: keys.USE}
DEGREES_A_PIXEL = 0.15
WINDOW = (960, 540)
_NOTICE_TICKS = 200
_LOOKING, _MENU, _TYPING, _PAUSED = range(4)


class Window:
    """Shows an env at `size` (height, width), scaled to the window. `tick` takes the input so far and steps once."""

    def __init__(self, env: gym.Env, seed: int, size: tuple[int, int]) -> None:
        self.env = env
        self.size = size
        self.obs, self.info = env.reset(seed=seed)
        self.goal = self.info["mission"].text
        self.open = True
        try:
            pygame.display.init()
            self.screen = pygame.display.set_mode(WINDOW, pygame.RESIZABLE)
        except pygame.error as error:
            raise HewerError(f"cannot open a window: {error}") from None
        pygame.display.set_caption("Hewer")
        pygame.font.init()
        self._font = pygame.font.Font(None, 22)
        self._commands: deque[tuple[int, int, int]] = deque()
        self._menu_boxes: list[tuple[pygame.Rect, Entry]] = []
        self._typed = ""
        self._notice = HELP
        self._notice_left = _NOTICE_TICKS
        self._enter(_LOOKING)

    def _enter(self, mode: int) -> None:
        self._mode = mode
        self._held = 0
        self._tapped = 0
        self._turn = pygame.Vector2()
        pygame.mouse.set_relative_mode(mode == _LOOKING)

    def _command(self, text: str) -> None:
        try:
            self._commands.append(parse_command(text))
        except HewerError as error:
            self._notice = str(error)
            self._notice_left = _NOTICE_TICKS

    def _handle_playing(self, event: pygame.Event) -> None:
        button = KEYS.get(getattr(event, "key", 0)) or CLICKS.get(getattr(event, "button", 0), 0)
        if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
            # A tap that is over before the tick still counts for it.
            self._held = self._held | button
            self._tapped = self._tapped | button
        elif event.type in (pygame.KEYUP, pygame.MOUSEBUTTONUP):
            self._held &= ~button
        elif event.type == pygame.MOUSEMOTION:
            self._turn += event.rel
        elif event.type == pygame.MOUSEWHEEL:
            self._tapped |= keys.HOTBAR_1 << (int(self.obs["held"][0]) - event.y) % 9
        if event.type == pygame.TEXTINPUT and event.text == "/":
            self._typed = ""
            self._enter(_TYPING)

    def _handle_typing(self, event: pygame.Event, key: int) -> None:
        if event.type == pygame.TEXTINPUT:
            self._typed = (self._typed + event.text)[:80]
        elif key == pygame.K_BACKSPACE:
            self._typed = self._typed[:-1]
        elif key in (pygame.K_RETURN, pygame.K_KP_ENTER):
            self._command(self._typed)
            self._enter(_LOOKING)

    def _handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else 0
        click = event.button if event.type == pygame.MOUSEBUTTONDOWN and event.button in CLICKS else 0
        if event.type == pygame.QUIT or (key == pygame.K_ESCAPE and self._mode == _PAUSED):
            self.open = False
        elif key == pygame.K_ESCAPE:
            self._enter(_PAUSED if self._mode == _LOOKING else _LOOKING)
        elif self._mode == _TYPING:
            self._handle_typing(event, key)
        elif key == pygame.K_e:
            self._enter(_LOOKING if self._mode == _MENU else _MENU)
        elif self._mode == _LOOKING:
            self._handle_playing(event)
        elif click and self._mode == _PAUSED:
            self._enter(_LOOKING)
        elif click:
            for box, entry in self._menu_boxes:
                if box.collidepoint(event.pos):
                    self._command(entry.command if click == pygame.BUTTON_LEFT else entry.right_command)

    def tick(self) -> None:
        for event in pygame.event.get():
            self._handle(event)
        if self._mode != _PAUSED:
            yaw, pitch = self._turn * DEGREES_A_PIXEL
            command = self._commands.popleft() if self._commands else (0, 0, 0)
            self.obs, _, _, _, self.info = self.env.step(Action(self._held | self._tapped, pitch, yaw, *command))
            self._tapped = 0
            self._turn = pygame.Vector2()
            self._notice_left = self._notice_left - 1
        self._draw()

    def _lines(self) -> list[str]:
        x, y, z = self.obs["pos"]
        lines = [f"Episode over: {self.info['stop_reason']}" if "stop_reason" in self.info else self.goal]
        lines.append(f"x {x:.0f}  y {y:.0f}  z {z:.0f}")
        if self.obs["compass"].any():
            lines[-1] += "    target: x {:+.0f}  y {:+.0f}  z {:+.0f}".format(*self.obs["compass"])
        if self._mode == _PAUSED:
            return [*lines, HELP, "Paused. Click to go on, or Esc to quit."]
        if self._mode == _TYPING:
            return [*lines, f"{', '.join(keys.VERBS[1 : keys.DECLARE])}, then an item", f"/{self._typed}_"]
        return [*lines, self._notice] if self._notice_left > 0 else lines

    def _draw(self) -> None:
        view = pygame.image.frombytes(base_of(self.env).frame(self.size).tobytes(), self.size[::-1], "RGB")
        self.screen.blit(pygame.transform.scale(view, self.screen.get_size()))
        self._menu_boxes = draw_menu(self.screen, self._font, self.obs) if self._mode == _MENU else []
        top = 4
        for line in self._lines() if self._mode != _MENU else []:
            text = self._font.render(line, True, "white", "black", self.screen.get_width() - 8)
            text.set_alpha(190)
            top = self.screen.blit(text, (4, top)).bottom + 2
        pygame.display.flip()


def play(env: gym.Env, seed: int, size: tuple[int, int], ticks: int | None = None) -> dict[str, Any]:
    """Play at the game's speed until the window is closed.

    Args:
        env: The env, which this resets.
        seed: The world's seed.
        size: The height and width at which frames are drawn, before they are scaled to the window.
        ticks: If given, the window closes itself after so many.

    Returns:
        The env's last `info`.

    Raises:
        HewerError: If there is no display.
    """
    try:
        window = Window(env, seed, size)
        clock = pygame.time.Clock()
        truth = base_of(env).truth
        # SDL falls back to this driver where there is no display, and nobody could then close the window.
        if ticks is None and pygame.display.get_driver() in ("offscreen", "dummy"):
            raise HewerError("there is no display to open a window on; `hewer run` writes a video without one")
        while window.open and (ticks is None or truth.tick < ticks):
            window.tick()
            clock.tick(20)
        return window.info
    finally:
        pygame.quit()
