"""The commands: parse, call, print."""

import os


def import_pygit2() -> None:
    """Import it without reading the system's certificates, which takes a seventh of its time or more.

    Only git talks to remotes, so libgit2 needs to trust no server. The variables are put back at once, for
    git and for everything else that does. The Python API leaves this alone, since its host may use pygit2.
    """
    # libgit2 fails if it is given neither a file nor a folder, and this folder has no certificate.
    hidden = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": os.path.dirname(__file__)}
    before = {name: os.environ[name] for name in hidden if name in os.environ}
    os.environ.update(hidden)
    try:
        import pygit2  # noqa: F401
    finally:
        for name in hidden:
            del os.environ[name]
        os.environ.update(before)
