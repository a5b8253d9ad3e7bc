"""Installs from the wheel and from a git URL, and plays each demo until a model has answered."""

import csv
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import time
import venv
from pathlib import Path

import httpx

CHECKOUT = Path(__file__).resolve().parent.parent


def build_wheel(folder: Path) -> str:
    subprocess.run([sys.executable, "-m", "build", "-o", folder, CHECKOUT], check=True)
    [wheel] = folder.glob("*.whl")
    return str(wheel)


def install(source: str, folder: Path) -> Path:
    venv.create(folder / "venv", with_pip=True)
    programs = folder / "venv" / "bin"
    subprocess.run([programs / "pip", "install", "--no-deps", source], check=True)
    # Borrow the dependencies, which run to gigabytes. This does not put the checkout on the path.
    [packages] = (folder / "venv").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    return programs / "flaplab"


def check_demo(flaplab: Path, folder: Path) -> None:
    options = {"cwd": folder, "env": os.environ | {"FLAPLAB_HOME": str(folder / "home")}}
    command = [flaplab, "demo", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as demo:
        try:
            links = (link for line in demo.stdout for link in re.findall(r"http://\S+", line))
            play, dashboard = next(links), next(links)
            with httpx.Client(follow_redirects=True, timeout=60) as client:
                for address in (play, dashboard):
                    html = client.get(address).raise_for_status().text
                    for path in re.findall(r'"(/static/[^"]+)"', html):
                        client.get(httpx.URL(address).join(path)).raise_for_status()
            server = str(httpx.URL(play).join("/"))
            subprocess.run([flaplab, "simulate", "demo", "--url", server], check=True, **options)
            export = [flaplab, "export", "demo", "--mode", "simulated", "--out", "export"]
            for _ in range(60):
                subprocess.run(export, check=True, stdout=subprocess.DEVNULL, **options)
                with (folder / "export" / "trials.csv").open(encoding="utf-8-sig") as file:
                    if any(row["observer"] != "simulated" for row in csv.DictReader(file)):
                        return
                time.sleep(5)
            sys.exit("The model played nothing in the installed demo")
        finally:
            demo.terminate()


with tempfile.TemporaryDirectory() as temporary:
    sources = {"wheel": build_wheel(Path(temporary)), "git": f"git+{CHECKOUT.as_uri()}"}
    for name, source in sources.items():
        check_demo(install(source, Path(temporary, name)), Path(temporary, name))
        print(f"The demo runs when installed from {name}.")
