"""Jupyter Notebook on loopback, with a token and folders of its own, shown in the ``browser``."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import anywidget
import nbformat

_PANEL = "jupyterapp.shell.currentWidget"


class Jupyter:
    def __init__(self, folder):
        self.folder, self._token, self._numbers = folder, secrets.token_hex(16), count()
        kernel = folder / "data/kernels/python3"
        kernel.mkdir(parents=True)
        command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        spec = {"argv": command, "display_name": "Python", "language": "python"}
        (kernel / "kernel.json").write_text(json.dumps(spec))
        # The widgets' front ends are installed beside anywidget, perhaps in a base environment.
        extensions = Path(anywidget.__file__).parents[4] / "share/jupyter"
        places = {
            f"JUPYTER_{x}_DIR": str(folder / x.lower()) for x in ("CONFIG", "DATA", "RUNTIME")
        }
        places["JUPYTER_PATH"] = os.pathsep.join([str(folder / "data"), str(extensions)])
        places |= {"IPYTHONDIR": str(folder / "ipython"), "JUPYTER_TOKEN": self._token}
        options = [
            *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
            *("--expose-app-in-browser", f"--ServerApp.root_dir={folder}"),
            # These would look for news and extensions on the internet.
            *("--LabApp.news_url=", "--LabApp.extension_manager=readonly"),
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        ]
        log = folder / "log"
        with log.open("w") as file:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "notebook", *options],
                env=os.environ | places,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )
        deadline = time.monotonic() + 90
        while "is running at" not in log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.close()
                raise RuntimeError(f"Jupyter did not start:\n{log.read_text()}")
            time.sleep(0.05)
        (record,) = folder.glob("runtime/jpserver-*.json")
        self._address = f"http://127.0.0.1:{json.loads(record.read_text())['port']}"

    @contextmanager
    def notebook(self, browser, cells, size):
        """A new notebook with these cells, none of them run. Its kernel ends with the block."""
        name = f"lecture-{next(self._numbers)}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
        cells = list(map(nbformat.v4.new_code_cell, cells))
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), self.folder / name)
        browser.open(f"{self._address}/notebooks/{name}?token={self._token}", size)
        status = f"window.jupyterapp && {_PANEL}?.sessionContext?.session?.kernel?.status"
        browser.wait_for(f"({status}) === 'idle'", 90)
        browser.errors.clear()  # They are Jupyter's own so far.
        try:
            yield Notebook(browser)
        finally:
            errors = list(browser.errors)
            browser.run(f"{_PANEL}.context.save().then(() => {_PANEL}.sessionContext.shutdown())")
            browser.driver.get("about:blank")
            browser.errors[:] = errors

    def close(self):
        self._process.terminate()
        self._process.wait(30)


class Notebook:
    def __init__(self, browser):
        self._browser = browser

    def run(self, index):
        """Run a cell to its end. Its output may take a moment longer to appear."""
        self._browser.run(f"{_PANEL}.content.activeCellIndex = {index}")
        self._browser.run("jupyterapp.commands.execute('notebook:run-cell').then(() => 0)")

    def result(self, index):
        """The text of the value that a cell ended in, once it has appeared."""
        area = f"{_PANEL}.content.widgets[{index}].outputArea.node"
        return self._browser.wait_for(f"{area}.querySelector('.jp-RenderedText pre')?.textContent")
