"""What CSPAttention saved when measured, beside what the paper says it saves."""

import pandas as pd

from tccast.profiling import points as paper


def theorem_curves(blocks: pd.DataFrame, measure: str) -> dict[str, pd.Series]:
    """Predictions by length for the full-attention blocks among the measured points.

    The theorem counts operations and weights. For time and memory, its share or the claimed saving is applied to the
    canonical block as measured.
    """
    canonical = blocks[blocks["model"] == paper.BLOCK_PAIRS[0][0]].set_index("length")
    if canonical.empty:
        return {}
    width, batch, lengths = (
        int(canonical["width"].iloc[0]),
        int(canonical["batch"].iloc[0]),
        canonical.index.to_series(),
    )
    kinds = {"Theorem 1, canonical": False, "Theorem 1, CSP": True}
    if measure == "gflop":
        return {name: paper.theorem_gflop(lengths, width, csp, batch) for name, csp in kinds.items()}
    if measure == "parameters":
        return {name: pd.Series(paper.theorem_weights(width, csp), lengths) for name, csp in kinds.items()}
    if measure == "peak_mb":
        return {"Claimed for full CSP": canonical[measure] * (1 - paper.CLAIMED_MEMORY_SAVING)}
    return {"Theorem 1 for full CSP": canonical[measure] * paper.theorem_share(lengths, width)}


def savings(points: pd.DataFrame, plain: str, changed: str) -> pd.DataFrame:
    """By length, the share of `plain`'s step time, peak memory and operations that `changed` does without."""
    measures = points.set_index(["model", "length"])[["step_ms", "peak_mb", "gflop"]].astype(float)
    if not {plain, changed} <= set(points["model"]):
        return measures.iloc[:0]
    return (1 - measures.loc[changed] / measures.loc[plain]).dropna()


def saving_sentences(blocks: pd.DataFrame, networks: pd.DataFrame) -> list[str]:
    sentences = [
        f"The paper: CSPAttention saves {paper.CLAIMED_TIME_SAVING:.0%} of one attention block's time and "
        f"{paper.CLAIMED_MEMORY_SAVING:.0%} of its memory."
    ]
    subjects = {
        "one block with full attention": (blocks, *paper.BLOCK_PAIRS[0]),
        "one block with ProbSparse": (blocks, *paper.BLOCK_PAIRS[1]),
        "the whole network, TCCT III against Informer": (networks, "informer", "tcct_3"),
    }
    for subject, arguments in subjects.items():
        if not (saved := savings(*arguments)).empty:
            time, memory, work = (f"{saved[name].min():.0%} to {saved[name].max():.0%}" for name in saved)
            sentences.append(
                f"Saved here on {subject}: {time} of the step's time, {memory} of its memory, {work} of the operations."
            )
    return sentences
