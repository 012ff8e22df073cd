import queue
import shutil
import socket
import subprocess
import time
from contextlib import closing

import pytest

from hewer.core.errors import HewerError
from hewer.ui import twitch
from hewer.ui.twitch import ChatReader, RateLimit, parse

CONFIG = """[Global]
Name = chat.test
Info = tests
Listen = 127.0.0.1
Ports = {port}
MotdPhrase = hello
[Limits]
MaxNickLength = 25
MaxPenaltyTime = 0
PingTimeout = 5
PongTimeout = 5
[Options]
PAM = no
Ident = no
DNS = no
RequireAuthPing = yes
"""


class Ircd:
    """ngIRCd on loopback. It admits nobody who does not answer its PING."""

    def __init__(self, folder):
        self._program = shutil.which("ngircd") or shutil.which("ngircd", path="/usr/sbin")
        if not self._program:
            pytest.skip("ngIRCd is not installed")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._config = folder / "ngircd.conf"
        self._config.write_text(CONFIG.format(port=self.port))
        self.start()

    def start(self):
        self._process = subprocess.Popen([self._program, "-n", "-f", self._config], stdout=subprocess.DEVNULL)

    def close(self):
        self._process.kill()
        self._process.wait()

    def say(self, nick, *texts):
        with socket.create_connection(("127.0.0.1", self.port), 60) as link, link.makefile("rw", newline="") as file:
            print(f"NICK {nick}\r\nUSER {nick} 0 * :x\r", file=file, flush=True)
            for message in map(parse, file):
                if message.command == "PING":
                    print(f"PONG :{message.text}\r", file=file, flush=True)
                elif message.command == "001":
                    lines = ["JOIN #bots", *(f"PRIVMSG #bots :{text}" for text in texts), "QUIT"]
                    print(*(f"{line}\r" for line in lines), sep="\n", file=file, flush=True)


def test_on_a_real_server_it_joins_limits_each_viewer_and_reconnects(tmp_path):
    heard = queue.Queue()
    with closing(Ircd(tmp_path)) as server:
        address = f"irc://127.0.0.1:{server.port}"
        with closing(ChatReader("#Bots", lambda *message: heard.put(message), address)) as reader:
            assert reader.joined.wait(60)
            server.say("eve", "hello: Wren ☃", "and again")
            server.say("sam", "\x01ACTION waves\x01")
            assert [heard.get(timeout=60) for _ in range(2)] == [("eve", "hello: Wren ☃"), ("sam", "waves")]
            server.close()
            while reader.joined.is_set():
                time.sleep(0.01)
            server.start()
            assert reader.joined.wait(60)
            server.say("kim", "back")
            assert heard.get(timeout=60) == ("kim", "back")


@pytest.mark.slow
def test_twitch_s_tags_and_reconnect_and_a_silent_server(monkeypatch):
    monkeypatch.setattr(twitch, "_QUIET", 0.3)
    heard = queue.Queue()
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        address = f"irc://127.0.0.1:{server.getsockname()[1]}"
        with closing(ChatReader("bots", lambda *message: heard.put(message), address)):
            with server.accept()[0] as link:
                assert link.recv(4096).startswith(b"CAP REQ :twitch.tv/tags")
                link.sendall(b"@display-name=Eve\\sB;mod=0 :eve!eve@eve.test PRIVMSG #bots :hi \xff\r\nRECONNECT\r\n")
                assert heard.get(timeout=60) == ("Eve B", "hi \ufffd")
            with server.accept()[0] as link, link.makefile() as file:
                assert [*file][-1].startswith("PING")
            server.accept()[0].close()


def test_a_subscriber_may_speak_sooner():
    limit, plain, known = RateLimit(), parse(":a PRIVMSG #c :x"), parse("@subscriber=1 :b PRIVMSG #c :x")
    assert [limit.allows(one, now) for now in (0, 5) for one in (plain, known)] == [True, True, False, True]
    assert limit.allows(plain, twitch.EVERY)


def test_a_channel_s_name_cannot_carry_a_command():
    with pytest.raises(HewerError, match="channel"):
        ChatReader("bots\r\nQUIT", print, "irc://127.0.0.1:1")


def heard_by_a_server(monkeypatch, as_twitch, reply=b""):
    """What a reader sends to a server that answers with `reply` and no more, until it gives up and comes back."""
    monkeypatch.setattr(twitch, "_JOINING", 2.0)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        address = f"irc://127.0.0.1:{server.getsockname()[1]}"
        if as_twitch:
            monkeypatch.setattr(twitch, "SERVER", address)
        with closing(ChatReader("bots", print, address)):
            with server.accept()[0] as link, link.makefile() as file:
                link.sendall(reply)
                sent = file.read()
            server.accept()[0].close()
    return sent


@pytest.mark.parametrize(
    ("reply", "warning"),
    [
        (b":tmi 001 x :Welcome\r\n", "did not let the reader into #bots"),
        (
            b":tmi NOTICE * :Login unsuccessful\x1b[2J\r\n",
            r"'Login unsuccessful\x1b[2J'; to log in, set HEWER_TWITCH_USER",
        ),
        (b":tmi 001 x :Hi\r\n@msg-id=x :tmi NOTICE #bots :It is suspended.\r\n", "it said 'It is suspended.'"),
    ],
)
@pytest.mark.slow
def test_a_channel_that_is_never_joined_is_reported_with_the_server_s_reason(monkeypatch, caplog, reply, warning):
    monkeypatch.delenv("HEWER_TWITCH_USER", raising=False)
    monkeypatch.delenv("HEWER_TWITCH_TOKEN", raising=False)
    assert "NICK justinfan" in heard_by_a_server(monkeypatch, True, reply) and warning in caplog.text


@pytest.mark.parametrize("as_twitch", [True, False])
@pytest.mark.slow
def test_a_token_goes_to_twitch_alone_and_is_never_shown(monkeypatch, caplog, as_twitch):
    monkeypatch.setenv("HEWER_TWITCH_USER", "Ann")
    monkeypatch.setenv("HEWER_TWITCH_TOKEN", "oauth:abc123")
    sent = heard_by_a_server(monkeypatch, as_twitch, b"NOTICE * :abc123 has expired\r\n" if as_twitch else b"")
    assert "PASS oauth:abc123\nNICK ann\n" in sent if as_twitch else "abc123" not in sent
    assert "no chat" in caplog.text and "abc123" not in caplog.text
