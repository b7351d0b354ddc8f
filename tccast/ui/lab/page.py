"""The TCCT lab: the paper's network, its costs and its experiments."""

from tccast.ui import shell, text
from tccast.ui.lab import curves as lab_curves
from tccast.ui.lab import network as lab_network
from tccast.ui.lab import studies as lab_studies


def show() -> None:
    text.heading(
        "TCCT lab",
        "The tightly-coupled convolutional Transformer (Shen and Wang 2021) adds three parts to Informer: "
        "CSPAttention, dilated causal convolution and passthrough.",
    )
    sections = {
        "Network": lab_network.diagram,
        "Receptive field": lab_network.receptive_field,
        "Attention maps": lab_network.attention,
        "Memory and time": lab_curves.show,
        "The paper's experiments": lab_studies.show,
    }
    shell.tabs(sections, "part")
