"""Keeping the passwords of URLs and connection strings out of messages."""

import re

_URL = re.compile(r"[A-Za-z][\w+.:-]*://")
_IN_ADDRESS = re.compile(r"(://?[^:/\s]*:).*(?=@)")  # up to the last @, since a password may hold any character
_IN_OPTIONS = re.compile(r"""(?i)((?:password|passwd|pwd|secret|token|_key)\w*(?:=|%3D))(?:\{.*?\}|'.*?'|[^&;\s"]+)""")


def is_url(value: object) -> bool:
    return isinstance(value, str) and bool(_URL.match(value))


def hidden(text: str) -> str:
    """
    >>> hidden("postgresql://ann:s3cret@db/shop?sslpassword=0pen")
    'postgresql://ann:***@db/shop?sslpassword=***'
    """
    text = _IN_ADDRESS.sub(r"\1***", text)
    return _IN_OPTIONS.sub(r"\1***", text) if re.search(r"(?i)://|\b(host|server|dsn|driver)=", text) else text
