"""Pictures of the TCCT network, for teaching."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from tccast.nets.tcct.architecture import Architecture
from tccast.nets.tcct.geometry import receptive_field, stages
from tccast.report.plots.style import BLUE, GREY, RED, styled


def diagram(architecture: Architecture) -> str:
    """Graphviz source: each stage with the shape that it emits. TCCT's own parts are orange."""
    lines = [
        "digraph { bgcolor=transparent; ranksep=0.14; nodesep=0.3;",
        'node [shape=box style="rounded,filled" penwidth=0 fontname=Helvetica fontsize=12 height=0.3 margin="0.12,0.04"'
        ' fontcolor="#1B2430"];',
        f'edge [color="{GREY}" arrowsize=0.6];',
    ]
    for stage in stages(architecture):
        own = any(word in stage.title for word in ("CSP", "dilation", "Passthrough", "Transition"))
        fill = "#FBD9B0" if own else "#D5E6F6" if stage.sources else "#E4E6E9"
        title = stage.title.replace(" and cross", "\\nand cross")
        lines.append(f'"{stage.name}" [label="{title}   {stage.steps} × {stage.channels}" fillcolor="{fill}"];')
        lines += [f'"{source}" -> "{stage.name}";' for source in stage.sources]
    return "\n".join([*lines, "}"])


def receptive_field_plot(lookback: int, blocks: int, position: int) -> go.Figure:
    """The input steps that reach one position of the last block, with plain and with dilated causal distilling."""
    fields = {dilated: receptive_field(lookback, dilated, blocks, position) for dilated in (False, True)}
    now = position * 2 ** (blocks - 1)
    titles = [
        f"{'Dilated causal' if dilated else 'Plain'}: {len(layers[0].positions)} input steps, "
        f"{sum(step > now for step in layers[0].positions)} of them later than its own"
        for dilated, layers in fields.items()
    ]
    figure = styled(go.Figure(), 460, showlegend=False, margin_t=30)
    make_subplots(rows=2, shared_xaxes=True, subplot_titles=titles, vertical_spacing=0.12, figure=figure)
    for row, (dilated, layers) in enumerate(fields.items(), 1):
        for depth, layer in enumerate(layers):
            steps, reached = np.arange(layer.steps), np.isin(np.arange(layer.steps), layer.positions)
            colours = np.where(reached, RED if dilated else BLUE, "rgba(128,128,128,0.3)")
            figure.add_scatter(
                x=steps * 2 ** (depth // 2),
                y=[layer.title] * layer.steps,
                mode="markers",
                marker={"color": colours, "size": np.where(reached, 10, 6), "opacity": 1, "line_width": 0},
                hoverinfo="skip",
                row=row,
                col=1,
            )
    figure.add_vline(now, line={"color": GREY, "width": 1, "dash": "dot"})
    figure.update_annotations(font_size=14).update_xaxes(title_text="input step", row=2)
    return figure.update_yaxes(showgrid=False, automargin=True, tickfont_size=13)


def attention_plot(block: Mapping[str, Any]) -> go.Figure:
    """One encoder block's weights, as a trained model left them with its result."""
    weights: Sequence[Sequence[float]] = block["weights"]
    steps = (np.arange(len(weights)) + 0.5) * block["steps"] / len(weights)
    heatmap = go.Heatmap(z=weights, x=steps, y=steps, colorscale="Viridis", colorbar={"thickness": 10}, name="")
    axes = {"xaxis_title": "key: the step that is read", "yaxis": {"title_text": "query", "autorange": "reversed"}}
    return styled(go.Figure(heatmap), 340, hovermode="closest", **axes)
