"""The TCCT family: twelve rows of switches for one network."""

from typing import Any

_SWITCHES = ("attention", "csp", "dilated", "passthrough", "encoder")
_ROWS = {
    "informer": ("probsparse", False, False, False, "distilling"),
    "informer_plus": ("probsparse", False, False, False, "full_distilling"),
    "tcct_1": ("probsparse", True, False, False, "distilling"),
    "tcct_2": ("probsparse", True, True, False, "distilling"),
    "tcct_3": ("probsparse", True, True, True, "distilling"),
    "tcct_4": ("probsparse", False, True, True, "distilling"),
    "tcct_5": ("probsparse", False, False, True, "distilling"),
    "tcct_6": ("probsparse", False, True, False, "distilling"),
    "transformer": ("full", False, False, False, "plain"),
    "transformer_tcct": ("full", True, True, True, "distilling"),
    "logtrans": ("logsparse", False, False, False, "plain"),
    "logtrans_tcct": ("logsparse", True, True, True, "distilling"),
}
PRESETS: dict[str, dict[str, Any]] = {name: dict(zip(_SWITCHES, row, strict=True)) for name, row in _ROWS.items()}
