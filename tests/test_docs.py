import re

import pytest

from sqlte.spec import limits
from sqlte.spec.table import SETTINGS
from tests.support import pages
from tests.support.checkout import ROOT

WITH_EXAMPLES = [
    page for page in pages.PAGES if "```" in page.read_text("utf-8") and page.name not in ("dbt.md", "daily.md")
]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch):
    """tests/dbt runs those of the dbt page."""
    monkeypatch.chdir(tmp_path)
    assert pages.run(page) > 0


@pytest.mark.parametrize("page", pages.PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]


def test_every_setting_and_limit_is_stated():
    text = (ROOT / "docs/settings.md").read_text("utf-8")
    assert all(f"`{name}`" in text for name in SETTINGS)
    stated = {int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text.partition("## Limits")[2])}
    assert {
        value // 1024 if "BYTES" in name else value for name, value in vars(limits).items() if name.isupper()
    } <= stated
