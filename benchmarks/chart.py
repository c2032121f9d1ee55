"""The README's chart of training times."""

from pathlib import Path

TITLES = {
    "skipgram": "Skip-gram",
    "skipgram-300": "Skip-gram, 300-d",
    "cbow": "CBOW",
    "fasttext": "FastText",
    "glove": "GloVe",
}
PEER, OURS, TEXT = "#b6bfbc", "#0f766e", "#1b2422"


def draw_chart(results: dict[str, dict[str, dict[str, float]]], path: Path) -> None:
    """Draw each headline row that has a peer: its time beside ours, at the same settings."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = [(title, *results[name].items()) for name, title in TITLES.items() if name in results]
    rows = [row for row in rows if not row[1][0].startswith("Wordvane")]
    figure = Figure((8.4, 0.72 * len(rows) + 0.6), layout="constrained")
    axes = figure.subplots()
    for place, (_, (peer_name, peer), (_, ours), *_) in enumerate(rows):
        ratio = peer["seconds"] / ours["seconds"]
        for shift, run, color, label in (
            (-0.19, peer, PEER, peer_name),
            (0.19, ours, OURS, f"Wordvane, {ratio:.0f}× faster"),
        ):
            bar = axes.barh(place + shift, run["seconds"], 0.34, color=color)
            text = f"{label}: {run['seconds']:.0f} s, {run['analogies']:.1%} of analogies"
            axes.bar_label(bar, [text], padding=6, color=OURS if run is ours else TEXT, fontsize=9.5)
    axes.set_yticks(range(len(rows)), [row[0] for row in rows], color=TEXT)
    axes.set(xticks=[], xlim=(0, 1.85 * max(row[1][1]["seconds"] for row in rows)), ylim=(len(rows) - 0.5, -0.5))
    axes.set_title("From text to a saved model, at the peer's settings", loc="left", color=TEXT, fontweight="bold")
    axes.tick_params(length=0, pad=8)
    axes.spines[:].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "wordvane"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
