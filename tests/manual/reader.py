"""Follow a page as its reader would. docs/architecture.md says how blocks are marked."""

import contextlib
import doctest
import io
import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from regretless.cli.main import main

BLOCK = re.compile(
    r'^(?P<not_run><!-- not run: .+ -->\n)?```(?P<language>\w*)(?: title="(?P<title>.+)")?\n'
    r"(?P<text>(?s:.*?))^```$",
    re.MULTILINE,
)
VARYING = "Output; your figures may differ"
SHOWN_ADDRESS = "localhost:8000"


@dataclass
class Block:
    not_run: str | None
    language: str
    title: str | None
    text: str


def blocks(markdown):
    found = [Block(**match.groupdict()) for match in BLOCK.finditer(markdown)]
    assert 2 * len(found) == markdown.count("```"), "a block is indented, or oddly marked"
    return found


def shell_lines(source):
    return [shlex.split(line, comments=True) for line in source.replace("\\\n", "").splitlines()]


def shows(shown, printed):
    """Spacing is free, and `...` stands for any text."""
    shown, printed = ("".join(text.split()) for text in (shown, printed))
    return doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)


def words_of(shown):
    """Any figures will do, and a warning may follow."""
    return re.sub(r"-?\d[\d.,]*", "...", shown) + "..."


class Reader(contextlib.ExitStack):
    """Works in the current folder, and stops on exit the service that it started."""

    def __init__(self):
        super().__init__()
        self.variables, self.printed, self.address = {"__name__": "__main__"}, None, None

    def follow(self, markdown):
        for block in blocks(markdown):
            if block.not_run:
                self.printed = None
            elif block.title in ("Output", VARYING):
                assert self.printed is not None, "no code ran for this output"
                shown = words_of(block.text) if block.title == VARYING else block.text
                assert shows(shown, self.printed), f"The code printed:\n{self.printed}"
            elif block.title:
                Path(block.title).write_text(self.addressed(block.text), "utf-8")
            elif block.language != "text":
                run = {"python": self.python, "sh": self.shell}[block.language]
                with contextlib.redirect_stdout(io.StringIO()) as out:
                    run(block.text)
                self.printed = out.getvalue()

    def python(self, source):
        exec(self.addressed(source), self.variables)

    def shell(self, source):
        for line in shell_lines(self.addressed(source)):
            match line:
                case []:
                    pass
                case ["regretless", "serve", *options]:
                    self.serve(options)
                case ["regretless", *arguments]:
                    with pytest.raises(SystemExit) as stopped:
                        main(arguments)
                    assert stopped.value.code == 0, line
                case ["python", script]:
                    runpy.run_path(script, run_name="__main__")
                case ["cat" | "curl" as program, *arguments]:
                    if not shutil.which(program):
                        pytest.skip(f"needs {program} on the PATH")
                    print(subprocess.check_output([program, *arguments], text=True))
                case _:
                    pytest.fail(f"Cannot run this, so mark its block as not run: {line}")

    def serve(self, options):
        """On a free port, which then stands in for the page's."""
        command = [sys.executable, "-m", "regretless", "serve", *options, "--port", "0", "--json"]
        service = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.callback(service.kill)
        announced = "".join(service.stdout.readline() for _ in range(3))
        self.address = json.loads(announced)["url"].removeprefix("http://")

    def addressed(self, text):
        if SHOWN_ADDRESS not in text:
            return text
        assert self.address, "the page calls a service that it has not started"
        return text.replace(SHOWN_ADDRESS, self.address)
