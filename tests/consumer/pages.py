"""pages.py PAGE...: runs the commands that pages of the tutorial show, and compares their output.

In a `console` block, a line that starts with `$ ` is a command, and the lines after it are its output. The output must
be the same, but for two things: what a comment `<!-- varies: PATTERN -->` before the block matches may differ, and after
`<!-- has: PATTERN -->` the output only has to match that. A block of C or C++ must be part of a file beside the page.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^(?:<!-- (varies|has): ([^\n]*) -->\n)?```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


def squeezed(text):
    return " ".join(text.split())


def faults_of(page):
    sources = [squeezed(file.read_text()) for file in page.parent.glob("*.c[lp]*")]
    for rule, pattern, language, body in BLOCK.findall(page.read_text()):
        if language in ("c", "cpp") and not any(squeezed(body) in source for source in sources):
            yield f"no program has this code:\n{body}"
        for command, shown in COMMAND.findall(body) if language == "console" else []:
            got = subprocess.run(command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                                 timeout=300, check=False).stdout
            if rule == "has":
                is_right = re.search(pattern, got) and re.search(pattern, shown)
            else:
                is_right = re.sub(pattern, "", got).strip() == re.sub(pattern, "", shown).strip()
            if not is_right:
                yield f"`{command}` printed:\n{got}"


faults = [f"{page}: {fault}" for page in sys.argv[1:] for fault in faults_of(Path(page))]
sys.exit("\n".join(faults) or None)
