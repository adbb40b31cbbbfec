"""Nothing bundles the scripts and styles, so nothing else would notice a wrong path."""

import posixpath
import re
from pathlib import Path

from django.contrib.staticfiles import finders

ROOT = Path(__file__).parents[2]


def test_every_import_and_static_tag_names_a_file():
    named = {
        posixpath.normpath(f"{file.parent.name}/{path}")
        for file in ROOT.glob("*/static/*/*")
        for path in re.findall(r'^@?import .*?"(.+?)"', file.read_text(), re.M)
    }
    for template in ROOT.glob("templates/**/*.*"):
        named |= set(re.findall(r"""{% static ['"](.+?)['"]""", template.read_text()))

    assert {"core/api.js", "core/base.css", "conversations/reply.css"} <= named
    assert [path for path in named if not finders.find(path)] == []
