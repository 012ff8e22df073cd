"""Mission Control's routes. A page asks for each status and frame, so nothing piles up behind a slow one."""

import asyncio
import time
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Response, WebSocket, WebSocketDisconnect
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from hewer.core.rules import ITEM
from hewer.ui.dashboard.access import Guard
from hewer.ui.dashboard.control import ORDERS, Control
from hewer.ui.dashboard.pictures import MapPicture, icon_of, jpeg_of

if TYPE_CHECKING:
    from hewer.ui.speech import Speaker

PAGES = Path(__file__).parent / "pages"
MAX_SOCKETS = 64
_STATUS_SECONDS = 0.2
_PAINTING_SHARE = 0.6
"""Of one core, at most, however many are watching."""
Chunk = Annotated[int, Query(ge=-(2**31), le=2**31)]


class _Studio:
    """Paints on one thread, and shows the same frame to all who ask for the same view."""

    def __init__(self, control: Control, thread: Executor) -> None:
        self._control, self._thread, self._turn = control, thread, asyncio.Lock()
        self._frames: dict[tuple[str, bool], tuple[int, bytes]] = {}
        self._chart, self._free = MapPicture(), 0.0

    async def _paint(self, work: Any, *arguments: Any) -> Any:
        await asyncio.sleep(self._free - time.monotonic())
        started = time.monotonic()
        result = await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)
        self._free = started + (time.monotonic() - started) / _PAINTING_SHARE
        return result

    async def frame(self, name: str, third: bool, seen: int) -> tuple[int, bytes]:
        """One later than `seen`; but a paused world's is given again, after a wait. Empty if there is none."""
        control = self._control
        control.want(name)
        for _ in range(30):
            if name in control.glimpses and control.glimpses[name].number > seen:
                break
            await asyncio.sleep(0.01)
        if name not in control.glimpses:
            return 0, b""
        async with self._turn:
            glimpse = control.glimpses[name]
            if self._frames.get((name, third), (-1,))[0] < glimpse.number:
                self._frames[name, third] = glimpse.number, await self._paint(jpeg_of, glimpse, third)
        return self._frames[name, third]

    def _map(self, *square: int) -> bytes:
        self._chart.update(self._control.show.seats if self._control.show else {})
        return self._chart.png(*square)

    async def map(self, *square: int) -> bytes:
        async with self._turn:
            return await self._paint(self._map, *square)


def make_app(control: Control, thread: Executor, token: str | None, speaker: "Speaker | None") -> Any:
    app, studio, sockets = FastAPI(openapi_url=None), _Studio(control, thread), set[WebSocket]()
    app.mount("/pages", StaticFiles(directory=PAGES))

    @app.get("/")
    async def dashboard() -> Response:
        return FileResponse(PAGES / "dashboard.html")

    @app.get("/overlay/{name}")
    async def overlay(name: str) -> Response:
        names = [*control.show.seats] if control.show else [name]
        if name.lower() not in map(str.lower, names):
            raise HTTPException(404, f"the bots are {', '.join(names)}")
        return FileResponse(PAGES / "overlay.html")

    @app.get("/status")
    async def status() -> dict[str, Any]:
        return control.status | {"state": control.state, "speech": speaker.latest if speaker else None}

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
    async def chart(west: Chunk, north: Chunk, side: Chunk) -> Response:
        picture = await studio.map(west, north, side)
        return Response(picture, media_type="image/png", headers={"cache-control": "no-store"})

    @app.get("/speech/{number}.wav")
    async def speech(number: int) -> Response:
        if not (clip := speaker and speaker.clips.get(number)):
            raise HTTPException(404)
        return Response(clip, media_type="audio/wav", headers={"cache-control": "no-store"})

    @app.websocket("/live")
    async def live(socket: WebSocket) -> None:
        """`status` is answered with JSON, and `first NAME` or `third NAME` with a JPEG."""
        if len(sockets) >= MAX_SOCKETS:
            return await socket.close(1013)
        sockets.add(socket)
        seen, last = -1, ""
        try:
            with suppress(WebSocketDisconnect, KeyError, RuntimeError):
                await socket.accept()
                while (asked := await socket.receive_text()) == "status" or asked.startswith(("first ", "third ")):
                    if asked == "status":
                        await socket.send_json(await status())
                        await asyncio.sleep(_STATUS_SECONDS)
                    else:
                        seen, frame = await studio.frame(asked[6:], asked[0] == "t", seen if asked == last else -1)
                        await socket.send_bytes(frame)
                    last = asked
                await socket.close(1003)
        finally:
            sockets.discard(socket)

    return Guard(app, token)
