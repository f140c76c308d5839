"""Which servers' certificates are trusted, for brokers and cameras alike."""

import os
import ssl


def client_context(ca_file: str | os.PathLike[str] | None) -> ssl.SSLContext:
    """Return a context that checks a server's name and chain against `ca_file`, or else the system's list."""
    context = ssl.create_default_context(cafile=ca_file or None)
    # From Python 3.13 the default also refuses an authority with no key usage, which is what mosquitto's
    # manual and many cameras make.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
