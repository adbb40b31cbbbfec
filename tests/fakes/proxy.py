"""A company's proxy. It opens TLS with the company's own certificate, and sends everything to loopback."""

import asyncio
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

# The one name that its certificate is for. It resolves nowhere.
HOST = "service.test"


def write_certificate(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string(f"CN={HOST}")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    certificate = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), False)
    pem = serialization.Encoding.PEM
    (folder / "company.pem").write_bytes(certificate.sign(key, hashes.SHA256()).public_bytes(pem))
    (folder / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return str(folder / "company.pem"), str(folder / "key.pem")


class FakeProxy:
    def __init__(self, folder):
        self.certificate, key = write_certificate(folder)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        loop = asyncio.new_event_loop()
        threading.Thread(target=loop.run_forever, daemon=True).start()
        server = asyncio.run_coroutine_threadsafe(
            asyncio.start_server(self.serve, "127.0.0.1", 0), loop
        ).result()
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        self.reset()

    def reset(self):
        self.hosts, self.heads, self.refused_hosts = [], [], []
        self.expects_tls = True

    async def serve(self, reader, writer):
        with suppress(OSError, EOFError):
            head = await reader.readuntil(b"\r\n\r\n")
            method, target, _ = head.decode().split(" ", 2)
            address = urlsplit(f"//{target}")
            self.hosts.append(address.hostname)
            self.heads.append(head.decode())
            if method != "CONNECT" or address.hostname in self.refused_hosts:
                writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
            else:
                await self.relay(reader, writer, address)
        writer.close()

    async def relay(self, reader, writer, address):
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        if self.expects_tls:
            await writer.start_tls(self.tls)
        origin_reader, origin_writer = await asyncio.open_connection("127.0.0.1", address.port)
        await asyncio.gather(pipe(reader, origin_writer), pipe(origin_reader, writer))


async def pipe(reader, writer):
    with suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
    writer.close()
