"""HTML as it is written, and as a real browser has it."""

import shutil
import subprocess
from html.parser import HTMLParser

import pytest

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
needs_browser = pytest.mark.skipif(not BROWSER, reason="needs Chromium")


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data.strip())


def in_browser(file, profile):
    quiet = (
        "headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking "
        "disable-component-update disable-sync dump-dom window-size=800,3000"
    )
    flags = [f"--{flag}" for flag in quiet.split()]
    command = [BROWSER, *flags, f"--user-data-dir={profile}", file.as_uri()]
    done = subprocess.run(command, capture_output=True, check=True, timeout=120)
    return Page(done.stdout.decode())
