from pathlib import Path

from tests.conformance import ops_doc


def test_page_is_current():
    page = Path("docs/ops.md").read_text(encoding="utf-8")
    assert page == ops_doc.render(), f"docs/ops.md is stale; run {ops_doc.COMMAND}"
