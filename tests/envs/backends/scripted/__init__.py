"""A scripted server on `minecraft-protocol`, with the windows and refusals that flying-squid lacks."""

from pathlib import Path

from hewer.envs.backends.bridge_install import node_modules
from tests.squid import NodeServer

FOLDER = Path(__file__).parent


class Scripted(NodeServer):
    def __init__(self):
        super().__init__(FOLDER / "server.js", node_modules())

    def backend(self, **settings):
        return {"kind": "mineflayer", "port": self.port, "timeout": 120, **settings}
