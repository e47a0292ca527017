"""Reads a profile with XProf, or a page with Firefox, and prints what they see as JSON.

This runs in the environment tools/env/readers.yml.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

_SEEN_IN_PAGE = """
const box = (selector) => Array.from(
    document.querySelectorAll(selector), (each) => each.getBoundingClientRect().width);
return {
  title: document.title,
  text: document.body.innerText,
  tags: [...new Set(Array.from(document.querySelectorAll("*"), (each) => each.localName))],
  attributes: [...new Set(Array.from(document.querySelectorAll("*"))
      .flatMap((each) => each.getAttributeNames()))],
  requests: performance.getEntriesByType("resource").map((each) => each.name),
  stack_widths: box(".stack div"),
  line_widths: box("polyline"),
  overflows: document.documentElement.scrollWidth > window.innerWidth,
};
"""


def _xprof(tool: str, files: list[str]) -> Any:
    from xprof.convert import raw_to_tool_data

    data, _ = raw_to_tool_data.xspace_to_tool_data(
        files, tool, {"use_saved_result": False}
    )
    return json.loads(data)


def _firefox(pages: list[str]) -> Any:
    from selenium import webdriver

    programs = Path(sys.executable).parent
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = str(programs / "FirefoxApp" / "firefox")
    # The browser's own services would call their servers. No name resolves with this.
    options.set_preference("network.dns.disabled", value=True)
    libraries = {"LD_LIBRARY_PATH": str(programs.parent / "lib")}
    service = webdriver.FirefoxService(
        str(programs / "geckodriver"), env=os.environ | libraries
    )
    seen = []
    with webdriver.Firefox(options, service) as browser:
        for page in map(Path, pages):
            browser.get(page.absolute().as_uri())
            seen.append(browser.execute_script(_SEEN_IN_PAGE))
            browser.save_full_page_screenshot(str(page.with_suffix(".png").absolute()))
    return seen


if __name__ == "__main__":
    reader, *files = sys.argv[1:]
    json.dump(
        _firefox(files) if reader == "firefox" else _xprof(reader, files), sys.stdout
    )
