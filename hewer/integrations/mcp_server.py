"""Serves one episode to an MCP client over stdio."""

import asyncio
import base64
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TextIO

import hewer
from hewer.agent.text_env import MAX_CALLS
from hewer.core.errors import HewerError, where_and_why
from hewer.eval.config import Config
from hewer.eval.episodes import tell_stderr
from hewer.eval.outside import OutsideEpisode, OutsideRun, check_playable, text_env, world_of
from hewer.integrations.tool_calls import Answer, make_call
from hewer.runtime.extras import needing_extra
from hewer.runtime.interrupts import deferred_interrupt
from hewer.text.calls import Observe
from hewer.text.queries import QUERIES, AtPixel

with needing_extra("mcp"):
    from mcp import types  # first, so that the message names the SDK

    # isort: split
    import anyio
    from mcp.server import Server, ServerRequestContext
    from mcp.server.stdio import stdio_server

_START = "Call observe first, to read the goal. There is one episode, and it cannot be started again."
_READ_ONLY = {Observe.name, AtPixel.name, *QUERIES}
_LONGEST_NAME = 60
_POLL_SECONDS = 0.1


def _label(client: str, model: str | None) -> str:
    """A client names itself, so its name is cut down to one short line."""
    name = " ".join("".join(filter(str.isprintable, client[:1000])).split())[:_LONGEST_NAME]
    label = f"MCP client {name or 'with no name'}"
    return f"{label}, with {model}" if model else label


def _tell(line: str) -> None:
    with suppress(OSError):  # a client that was killed may have held the other end of stderr
        tell_stderr(line)


class Session:
    """The episode of one client. It begins at the first call, since clients also start a server just to list its tools.

    Args:
        config: The task or the suite. The first of its episodes that the folder lacks is played.
        folder: Gives the run's folder, when the episode begins.
        model: The client's model, for the results to name. The protocol does not say.
        images: As for `TextEnv`.
        max_calls: As for `TextEnv`.
        rerun: As for `OutsideRun`.

    Raises:
        HewerError: If the config cannot be played from outside.
    """

    def __init__(
        self,
        config: Config,
        folder: Callable[[], Path],
        model: str | None = None,
        images: bool = False,
        max_calls: int = MAX_CALLS,
        rerun: bool = False,
    ) -> None:
        check_playable(config, images)
        with closing(text_env(config, world_of(config, next(iter(config.instances))), images, max_calls)) as env:
            self.tools = env.tools
            self.instructions = f"{env.instructions()}\n{_START}"
        self._config = config
        self._folder = folder
        self._model = model
        self._settings: dict[str, Any] = {"images": images, "max_calls": max_calls, "rerun": rerun}
        # One thread makes the calls, in the order that they came, while the server goes on reading.
        self._player = ThreadPoolExecutor(1, thread_name_prefix="hewer-mcp")
        self._episode: OutsideEpisode | None = None
        self._path = Path()
        self._fault: Exception | None = None
        self._left = False
        self._written = False

    async def call(self, client: str, name: str, arguments: Any) -> Answer:
        """Make a call, after those that came before it."""
        return await asyncio.wrap_future(self._player.submit(self._call, client, name, arguments))

    def _call(self, client: str, name: str, arguments: Any) -> Answer:
        if self._fault is None:
            try:
                episode = self._episode or self._begin(client)
                answer = make_call(episode.env, name, arguments)
                if episode.env.stop_reason:
                    self._write(episode)
                return answer
            except Exception as error:
                self._fault = error
        return Answer(f"Hewer cannot go on, through no fault of yours: {_one_line(self._fault)}", refused=True)

    def _begin(self, client: str) -> OutsideEpisode:
        run = OutsideRun(self._config, self._folder(), _label(client, self._model), **self._settings)
        self._path = run.path
        self._episode = episode = run.begin()
        if self._left:
            episode.interrupt()
        return episode

    def _write(self, episode: OutsideEpisode) -> None:
        if not self._written:
            result = episode.finish()
            self._written = True
            _tell(f"{episode.instance}: {result.stop_reason}, after {result.ticks:,} ticks; wrote {self._path}")

    def close(self) -> None:
        """Write the episode as it stands. An option under way is cut short, since a client waits only seconds.

        Raises:
            Exception: The fault that stopped the episode, if one did. The episode is then void.
        """
        self._left = True
        if self._episode:
            self._episode.interrupt()
        self._player.shutdown(cancel_futures=True)
        if self._fault:
            if self._episode:
                self._episode.abandon(_one_line(self._fault))
            raise self._fault
        if self._episode:
            self._write(self._episode)
        else:
            _tell("the client made no call, so nothing was played or written")


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split()) if isinstance(error, HewerError | OSError) else where_and_why(error)


def _server_of(session: Session) -> Server:
    tools = [
        types.Tool(
            name=tool["name"],
            description=tool["description"],
            input_schema=tool["parameters"],
            annotations=types.ToolAnnotations(read_only_hint=tool["name"] in _READ_ONLY, open_world_hint=False),
        )
        for tool in session.tools
    ]

    async def list_tools(context: ServerRequestContext, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: ServerRequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        client = context.session.client_params
        answer = await session.call(client.client_info.name if client else "", params.name, params.arguments)
        content: list[types.ContentBlock] = [types.TextContent(type="text", text=answer.text)]
        if answer.image:
            data = base64.b64encode(answer.image).decode()
            content.append(types.ImageContent(type="image", data=data, mime_type="image/png"))
        return types.CallToolResult(content=content, is_error=answer.refused)

    return Server(
        "hewer",
        version=hewer.__version__,
        instructions=session.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _listen(server: Server, wire: TextIO) -> None:
    try:
        async with stdio_server(stdout=anyio.wrap_file(wire)) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())
    except* (OSError, anyio.BrokenResourceError):
        pass  # the client went away in the middle of an answer


def serve(session: Session, wire: TextIO) -> None:
    """Serve until the client closes stdin or a signal comes, and then close the session.

    Args:
        session: The episode to serve.
        wire: The real stdout, to which nothing else may write.
    """
    # The SDK's read of stdin cannot be cancelled, so it has a thread that the process need not wait for.
    listening = threading.Thread(target=asyncio.run, args=(_listen(_server_of(session), wire),), daemon=True)
    with suppress(KeyboardInterrupt), deferred_interrupt() as signalled:
        listening.start()
        while listening.is_alive() and not signalled():
            listening.join(_POLL_SECONDS)
        session.close()
