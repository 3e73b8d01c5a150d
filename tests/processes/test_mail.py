"""EMAIL_URL, against a real mail server on this machine."""

import ssl
from queue import Queue
from types import SimpleNamespace

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.processes.servers import free_port


def test_mail_goes_encrypted_and_signed_in_to_the_server_named(installation, tmp_path):
    received = Queue()

    async def handle(server, session, envelope):
        received.put(envelope)
        return "250 OK"

    def check_password(server, session, envelope, mechanism, given):
        return AuthResult(success=tuple(given) == (b"coach", b"p@ss/1"), handled=False)

    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    server = Controller(
        SimpleNamespace(handle_DATA=handle),
        "127.0.0.1",
        free_port(),
        tls_context=context,
        require_starttls=True,
        authenticator=check_password,
        auth_required=True,
    )
    server.start()
    installation.stack.callback(server.stop)
    installation.environment |= {
        "EMAIL_URL": f"smtp+tls://coach:p%40ss%2F1@127.0.0.1:{server.port}",
        "UPSOLVE_FROM_EMAIL": "course@example.org",
        "SSL_CERT_FILE": str(tmp_path / "authority.pem"),
    }
    installation.run("sendtestemail", "ta@example.org")
    letter = received.get_nowait()
    assert (letter.mail_from, letter.rcpt_tos) == ("course@example.org", ["ta@example.org"])


def test_an_address_with_no_mail_server_is_refused_at_the_start(installation):
    installation.environment["EMAIL_URL"] = "smtp+tls://"
    done = installation.run("check", check=False)
    assert done.returncode and "EMAIL_URL must name a mail server" in done.stderr
