"""Mission Control's routes. A page asks for each status and frame, so nothing piles up behind a slow one."""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import FileResponse

from hewer.core.rules import ITEM
from hewer.ui.dashboard.access import Guard
from hewer.ui.dashboard.control import ORDERS, OVER, Control
from hewer.ui.dashboard.pictures import MapPicture, icon_of, jpeg_of

if TYPE_CHECKING:
    from hewer.ui.speech import Speaker

PAGES = Path(__file__).parent / "pages"
MAX_SOCKETS = 64
_STATUS_SECONDS = 0.2
_STALE_TICKS = 3
_PAINTING_SHARE = 0.6
"""Of one core, at most, however many are watching."""
Chunk = Annotated[int, Query(ge=-(2**31), le=2**31)]


_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
"""Python would ask the Windows registry, which may call a script plain text, and a browser refuses such a module."""


def _page(name: str, status: int = 200) -> Response:
    files = {path.name: path for path in PAGES.iterdir() if path.suffix in _MEDIA_TYPES}
    if name not in files:
        raise HTTPException(404)
    return FileResponse(files[name], status, {"cache-control": "no-cache"}, media_type=_MEDIA_TYPES[files[name].suffix])


class _Painter:
    """Paints on one thread, and shows the same frame to all who ask for the same view."""

    def __init__(self, control: Control, thread: Executor) -> None:
        self._control = control
        self._thread = thread
        self._lock = asyncio.Lock()
        self._frames: dict[tuple[str, bool], tuple[int, bytes]] = {}
        self._map_picture = MapPicture()
        self._scene = 0
        self._free_at = 0.0

    async def _paint(self, work: Any, *arguments: Any) -> Any:
        await asyncio.sleep(self._free_at - time.monotonic())
        started = time.monotonic()
        result = await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)
        self._free_at = started + (time.monotonic() - started) / _PAINTING_SHARE
        return result

    async def frame(self, name: str, third: bool, seen: int) -> tuple[int, bytes]:
        """One later than `seen`; but a still world's is given again, after a wait. Empty if there is no recent one."""
        control = self._control
        control.want(name)
        # A copy that was made when this bot was last watched would flash an old picture.
        recent = control.ticks - _STALE_TICKS
        for _ in range(30):
            if (world := control.world_copies.get(name)) and world.number > max(seen, recent):
                break
            await asyncio.sleep(0.01)
        if world is None or world.number <= recent or not control.world_stands:
            return seen, b""
        async with self._lock:
            world = control.world_copies.get(name, world)
            if self._frames.get((name, third), (-1,))[0] < world.number:
                self._frames[name, third] = world.number, await self._paint(jpeg_of, world, third)
        return self._frames[name, third]

    def _map(self, *square: int) -> bytes:
        control = self._control
        if self._scene != control.scene:
            self._scene = control.scene
            self._map_picture = MapPicture()
        if control.show and control.world_stands:
            self._map_picture.update(control.show.seats)
        return self._map_picture.png(*square)

    async def map(self, *square: int) -> bytes:
        async with self._lock:
            return await self._paint(self._map, *square)


def make_app(control: Control, thread: Executor, token: str | None, speaker: "Speaker | None") -> Any:
    """The dashboard as an ASGI app. `thread` draws its pictures, and any `token` guards it."""
    app = FastAPI(openapi_url=None)
    painter = _Painter(control, thread)
    sockets = set[WebSocket]()

    @app.get("/pages/{name}")
    async def page(name: str) -> Response:
        return _page(name)

    @app.get("/")
    async def dashboard() -> Response:
        return _page("dashboard.html")

    @app.get("/overlay/{name}")
    async def overlay(name: str) -> Response:
        names = [*control.show.seats] if control.show else [name]
        # The page itself says that the name is wrong, as it must when that is known only later.
        return _page("overlay.html", 200 if name.lower() in map(str.lower, names) else 404)

    @app.get("/status")
    async def status() -> dict[str, Any]:
        return control.for_a_page() | {"speech": speaker.latest if speaker else None}

    @app.post("/control/{order}")
    async def give_order(order: str) -> dict[str, str]:
        if order not in ORDERS:
            raise HTTPException(404, f"the orders are {', '.join(ORDERS)}")
        control.order(order)
        return {"state": control.state}

    @app.get("/icons/{item}.png")
    async def icon(item: str) -> Response:
        if item not in ITEM:
            raise HTTPException(404)
        return Response(icon_of(item), media_type="image/png", headers={"cache-control": "max-age=86400"})

    @app.get("/map.png")
    async def map_picture(west: Chunk, north: Chunk, side: Chunk) -> Response:
        picture = await painter.map(west, north, side)
        return Response(picture, media_type="image/png", headers={"cache-control": "no-store"})

    @app.get("/speech/{number}.wav")
    async def speech(number: int) -> Response:
        if not (clip := speaker and speaker.clips.get(number)):
            raise HTTPException(404)
        return Response(clip, media_type="audio/wav", headers={"cache-control": "no-store"})

    async def send_status(socket: WebSocket) -> None:
        control.following.add(socket)
        latest = await status()
        await socket.send_json(latest)
        if latest["state"] in OVER:
            control.following.discard(socket)

    @app.websocket("/live")
    async def live(socket: WebSocket) -> None:
        """`status` is answered with JSON, and `first NAME` or `third NAME` with a JPEG."""
        if len(sockets) >= MAX_SOCKETS:
            return await socket.close(1013)
        sockets.add(socket)
        seen = -1
        last = ""
        try:
            with suppress(WebSocketDisconnect, KeyError, RuntimeError):
                await socket.accept()
                while (asked := await socket.receive_text()) == "status" or asked.startswith(("first ", "third ")):
                    if asked == "status":
                        await send_status(socket)
                        await asyncio.sleep(_STATUS_SECONDS)
                    else:
                        seen, frame = await painter.frame(asked[6:], asked[0] == "t", seen if asked == last else -1)
                        await socket.send_bytes(frame)
                    last = asked
                await socket.close(1003)
        finally:
            sockets.discard(socket)
            control.following.discard(socket)

    return Guard(app, token)
