"""released_commands.py WAVECL RECORD [--write]: checks that the command still does what a release's RECORD says.

Each call in it has the exit status, and the fields of the JSON or the text that it printed. Each flag must still be
in --help. With --write, the record is filled in from WAVECL, which is then that release's own command.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

# The manual says so, and it depends on the timing.
NULL_AT_TIMES = (".gain", ".gap_before")


def fields_of(value, path=""):
    """Such as ".trials[].seconds: number". A null may become anything."""
    if isinstance(value, dict):
        return {field for name, part in value.items() for field in fields_of(part, f"{path}.{name}")}
    if isinstance(value, list):
        return {field for part in value for field in fields_of(part, f"{path}[]")} | {path}
    kind = {bool: "boolean", str: "string", int: "number", float: "number"}.get(type(value))
    return {path, f"{path}: {kind}"} if kind and not path.endswith(NULL_AT_TIMES) else {path}


def observe(words):
    done = subprocess.run([sys.argv[1], *shlex.split(words)], capture_output=True, text=True, timeout=300, check=False)
    if "--help" in words:
        has = set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", done.stdout))
    elif "--json" in words:
        has = fields_of(json.loads(Path("report").read_text() if "--report" in words else done.stdout))
    else:
        has = set(done.stdout.splitlines()) if "--print" in words else set()
    return has | {f"status {done.returncode}"}


file = Path(sys.argv[2])
record = json.loads(file.read_text())
seen = {words: observe(words) for words in record}
if "--write" in sys.argv:
    lines = [f" {json.dumps(words)}: {json.dumps(sorted(has))}" for words, has in seen.items()]
    file.write_text("{\n" + ",\n".join(lines) + "\n}\n")
else:
    lost = {words: sorted(set(has) - seen[words]) for words, has in record.items()}
    sys.exit("\n".join(f"wavecl {words} lacks {parts}" for words, parts in lost.items() if parts) or None)
