"""Starts and stops Mission Control's threads around a run."""

import os
import socket
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlencode

from hewer.core.errors import HewerError, whole
from hewer.runtime.extras import needing_extra
from hewer.ui import twitch as irc
from hewer.ui.dashboard.control import Control

PORT = 8420
_SHORTEST_TOKEN = 12


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise HewerError(f"cannot listen on {host}:{port} ({cause}); give another --host or --port") from None


@contextmanager
def mission_control(
    host: str = "127.0.0.1",
    port: int = PORT,
    token: str | None = None,
    speak: bool = False,
    twitch: str | None = None,
    twitch_server: str = irc.SERVER,
) -> Iterator[tuple[Control, str]]:
    """Serve the dashboard for as long as the block lasts.

    Args:
        host: The address to listen on. Any but loopback needs a token.
        port: The port, or 0 for any that is free.
        token: A secret of at least 12 characters, which every request must then carry.
        speak: Whether to speak the bots' thoughts.
        twitch: A channel whose chat the bots should hear.
        twitch_server: The IRC server of that chat.

    Yields:
        The watcher to give to a run, and the page's address.

    Raises:
        HewerError: If the address cannot be listened on, or needs a token.
    """
    with needing_extra("watch"):
        import uvicorn

        from hewer.ui.dashboard.access import is_loopback
        from hewer.ui.dashboard.pictures import prepare
        from hewer.ui.dashboard.routes import make_app
    if not token and not is_loopback(host):
        raise HewerError(f"anyone who can reach {host} could stop the run; put a secret in HEWER_TOKEN")
    if token and len(token) < _SHORTEST_TOKEN:
        raise HewerError(f"a token has at least {_SHORTEST_TOKEN} characters")
    control = Control()
    speaker = None
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, whole("the port", port, 0, 65535)))
        prepare()
        if speak:
            from hewer.ui.speech import Speaker

            speaker = stack.enter_context(closing(Speaker(control.thoughts)))
        if twitch:
            stack.enter_context(closing(irc.ChatReader(twitch, control.hear, twitch_server)))
        app = make_app(control, stack.enter_context(ThreadPoolExecutor(1, "hewer-painter")), token, speaker)
        limits = {"ws_max_size": 1024, "ws_per_message_deflate": False, "timeout_graceful_shutdown": 1}
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off", **limits))  # type: ignore[arg-type]
        thread = threading.Thread(target=server.run, args=([listener],), name="hewer-pages", daemon=True)
        thread.start()
        place = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        query = f"?{urlencode({'token': token})}" if token else ""
        try:
            yield control, f"http://{place}/{query}"
        finally:
            control.close(sys.exception())
            server.should_exit = True
            thread.join(5)
