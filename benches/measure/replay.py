"""An upstream that costs next to nothing: it answers each method with the same bytes."""

import asyncio
from contextlib import closing, suppress
from threading import Thread


def serve(answers: dict[bytes, bytes]) -> str:
    """Gives its URL. The requests must have no body."""

    async def answer(
        reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError), closing(writer):
            while head := await reader.readuntil(b"\r\n\r\n"):
                writer.write(answers[head.split(b" ", 1)[0]])

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(answer, "127.0.0.1", 0))
    Thread(target=loop.run_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
