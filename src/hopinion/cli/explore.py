"""hopinion explore"""

import errno
import socket
import threading
import webbrowser
from importlib.util import find_spec

import click

from hopinion.errors import InputError

_HOST = "127.0.0.1"
_USUAL_PORT = 8080


@click.command("explore")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help=f"0 takes any free one.  [default: {_USUAL_PORT}, or a free one if that is taken]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(port: int | None, no_browser: bool) -> None:
    """Watch a society argue and a network remember, live in the browser. Ctrl-C ends it.

    The page is served to this computer only, and needs no internet.
    """
    if not find_spec("nicegui"):
        raise InputError('the explorer needs an extra: in a clone of hopinion, run pip install ".[explore]"')
    with _listen(port) as listener:
        from hopinion.explorer.server import serve

        address = f"http://{_HOST}:{listener.getsockname()[1]}"
        click.echo(f"The explorer is at {address} (Ctrl-C ends it)")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        serve(listener)


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "may not be used"
        raise InputError(f"port {port} {cause}; choose another, or --port 0 for any free one") from None
    # Connections inherit it. Without it, a small message waits 40 ms for the last to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
