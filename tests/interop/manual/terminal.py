"""A shell on a real terminal, and a second one for a server."""

import fcntl
import os
import pty
import re
import shlex
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

END = re.compile(rb"<<ended (\d+)>>")
# The CLI's line for a long wait, which it erases again.
STATUS = re.compile(r"\r\x1b\[K(?:[^\r\n]*\r\x1b\[K)+")
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


class Terminals:
    def __init__(self, folder: Path, variables: dict[str, str]) -> None:
        self.scratch, self.variables = folder, os.environ | variables
        self.server: subprocess.Popen[bytes] | None = None
        self.screen, device = pty.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("HHHH", 50, 100, 0, 0))
        commands, self.commands = os.pipe()
        self.shell = subprocess.Popen(
            ["bash", f"/dev/fd/{commands}"],
            cwd=folder,
            env=self.variables,
            stdin=device,
            stdout=device,
            stderr=device,
            pass_fds=[commands],
        )
        os.close(device)
        os.close(commands)

    def run(self, line: str) -> tuple[int, str]:
        """The exit status, and what the terminal shows."""
        os.write(self.commands, f'{line}\necho "<<ended $?>>"\n'.encode())
        shown = b""
        while not (end := END.search(shown)) or not shown.endswith(b"\n"):
            shown += os.read(self.screen, 1 << 16)
        text = STATUS.sub("", shown[: end.start()].decode())
        return int(end[1]), COLOUR.sub("", text).replace("\r\n", "\n")

    def folder(self) -> Path:
        return Path(self.run("pwd")[1].strip())

    def serve(self, line: str) -> None:
        """Stops the last server, and waits until this one listens."""
        self.stop()
        log = self.scratch / "server.log"
        with log.open("wb") as file:
            self.server = subprocess.Popen(
                ["env", *shlex.split(line, comments=True)],
                cwd=self.folder(),
                env=self.variables,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        while "listening on" not in log.read_text():
            assert self.server.poll() is None, log.read_text()
            time.sleep(0.1)

    def stop(self) -> None:
        if self.server:
            self.server.send_signal(signal.SIGINT)
            self.server.wait()

    def close(self) -> None:
        self.stop()
        os.close(self.commands)
        self.shell.wait()
