"""An environment for each peer, built on first use."""

import subprocess
import sys
import venv
from importlib.metadata import version
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "build" / "peers"
# A peer runs on the same torch or LightGBM as tccast does.
REQUIREMENTS = {
    "statsforecast": ("statsforecast==2.1.1",),
    "mlforecast": ("mlforecast==1.1.0", "lightgbm"),
    "neuralforecast": ("neuralforecast==3.3.0", "torch"),
    "autogluon": ("autogluon.timeseries==1.6.3", "torch"),
}


def python_for(peer: str) -> str:
    """Prophet and Chronos are in this environment already."""
    if peer not in REQUIREMENTS:
        return sys.executable
    pinned, *shared = REQUIREMENTS[peer]
    wanted = [pinned, "pyarrow", *(f"{name}=={version(name).partition('+')[0]}" for name in shared)]
    python, receipt = FOLDER / peer / "bin" / "python", FOLDER / peer / "installed.txt"
    if not receipt.exists() or receipt.read_text().split() != wanted:
        print(f"Installing {' '.join(wanted)}", file=sys.stderr)
        venv.create(FOLDER / peer, clear=True, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
        receipt.write_text("\n".join(wanted))
    return str(python)
