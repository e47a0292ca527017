"""An SSH server on loopback that does nothing but forward, for its own client."""

import asyncio
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import asyncssh


class _Forwarder(asyncssh.SSHServer):  # type: ignore[misc]
    def connection_requested(self, host: str, *_: object) -> bool:
        return host == "127.0.0.1"

    def server_requested(self, host: str, _port: int) -> bool:
        return host == "localhost"

    def unix_connection_requested(self, _path: str) -> bool:
        return True


@contextmanager
def ssh_command(folder: Path) -> Iterator[list[str]]:
    """Yields OpenSSH's client, set up so that the name HOST leads to the server."""
    key = asyncssh.generate_private_key("ssh-ed25519")
    identity = folder / "identity"
    identity.touch(0o600)
    key.write_private_key(identity)
    public = key.export_public_key().decode()

    async def listen() -> Any:
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            config=None,
            server_factory=_Forwarder,
            server_host_keys=[key],
            authorized_client_keys=asyncssh.import_authorized_keys(public),
        )

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    serving = threading.Thread(target=loop.run_forever)
    serving.start()
    try:
        (folder / "known_hosts").write_text(f"workstation {public}")
        (folder / "ssh_config").write_text(f"""
            Host HOST
            HostName 127.0.0.1
            Port {server.get_port()}
            HostKeyAlias workstation
            UserKnownHostsFile "{folder}/known_hosts"
            IdentityFile "{identity}"
            IdentityAgent none
            BatchMode yes
            ExitOnForwardFailure yes
        """)
        yield [str(Path(sys.executable).with_name("ssh")), f"-F{folder}/ssh_config"]
    finally:
        loop.call_soon_threadsafe(loop.stop)
        serving.join()
        server.close()
