"""The report's charts, as SVG that goes inside the page."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from io import StringIO
from typing import ParamSpec

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from deroman.flows.publish.report.spelling import SPELLINGS_A_LETTER, Differences, Letter
from deroman.flows.publish.report.timeline import Timeline
from deroman.models.arrays.ragged import Array

Arguments = ParamSpec("Arguments")

_WIDTH = 6.0
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a51a3", "#999999")
_LONGEST_LABEL = 32
_ROW_HEIGHT = 0.2
_STYLE = {
    # Text stays text, so that the browser shapes Arabic and finds fonts for every script.
    "svg.fonttype": "none",
    "svg.hashsalt": "deroman",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "legend.frameon": False,
}


def _svg(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
    @wraps(draw)
    def drawn(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Markup:
        sink = StringIO()
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser has its own
            unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
            draw(*args, **kwargs).savefig(sink, format="svg", metadata=unsigned)
        return Markup("<svg" + sink.getvalue().partition("<svg")[2])

    return drawn


def _figure(height: float) -> Figure:
    return Figure((_WIDTH, height), layout="constrained")


def _label(text: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…"


def _stacked(
    positions: Array, width: float, series: Mapping[str, Array], order: Sequence[str] = ()
) -> Axes:
    """Those in `order` have the same colour in every chart."""
    figure = _figure(2.8)
    axes = figure.subplots()
    bottom, bars = np.zeros(len(positions)), []
    ranked = list(dict.fromkeys([*order, *series]))
    for name, values in series.items():
        some, colour = values > 0, f"C{ranked.index(name)}"
        bars.append(axes.bar(positions[some], values[some], width, bottom[some], color=colour)[0])
        bottom += values
    axes.set_ylim(0, 1.05 * bottom.max())
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    labels = [_label(name) for name in series]
    columns = 4 if max(map(len, labels)) < 18 else 2
    figure.legend(bars, labels, loc="outside lower center", ncols=columns)
    return axes


def _figure_of(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure
    return figure


@_svg
def over_time(timeline: Timeline, order: Sequence[str]) -> Figure:
    bars = len(timeline.labels)
    axes = _stacked(np.arange(bars), 0.85, timeline.series, order)
    ticks = range(0, bars, -(-bars // 5))
    axes.set_xticks(ticks, [timeline.labels[tick] for tick in ticks])
    axes.set(xlim=(-1, bars), ylabel=f"posts a {timeline.unit}")
    return _figure_of(axes)


@_svg
def confidence(posts: Mapping[str, Array]) -> Figure:
    bins = len(next(iter(posts.values())))
    axes = _stacked((np.arange(bins) + 0.5) / bins, 0.9 / bins, posts)
    axes.set(xlim=(0, 1), xlabel="confidence", ylabel="posts")
    return _figure_of(axes)


@_svg
def ranking(labels: Sequence[str], values: Sequence[float], unit: str) -> Figure:
    figure = _figure(0.7 + _ROW_HEIGHT * len(labels))
    axes = figure.subplots()
    bars = axes.barh(range(len(labels)), values)
    axes.bar_label(bars, [f"{round(value, 1):,}" for value in values], padding=3)
    axes.set_yticks(range(len(labels)), map(_label, labels))
    axes.set(xlabel=unit, ylim=(len(labels) - 0.4, -0.6), xlim=(0, 1.15 * max(*values, 1)))
    return figure


@_svg
def likelihoods(fits: Mapping[str, Sequence[float]]) -> Figure:
    figure = _figure(2.8)
    axes = figure.subplots()
    lines = [axes.plot(range(1, len(fit) + 1), fit, marker="o")[0] for fit in fits.values()]
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.set(xlabel="EM iteration", ylabel="log-likelihood a word")
    figure.legend(lines, map(_label, fits), loc="outside lower center", ncols=3)
    return figure


def _heat(axes: Axes, shares: Array) -> None:
    colours = matplotlib.colormaps["Blues"].with_extremes(bad="#ffffff")
    cells = np.ma.masked_invalid(shares)
    axes.pcolormesh(cells, cmap=colours, vmin=-0.08, vmax=1.1, edgecolors="white", linewidth=0.5)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _typed(spelling: str) -> str:
    return _label(spelling) or "∅"


@_svg
def spellings(letters: Sequence[Letter]) -> Figure:
    height = 0.35 + _ROW_HEIGHT * len(letters)
    # Laid out by hand: measuring hundreds of labels would take most of the report's time.
    figure = Figure((_WIDTH, height))
    places = {"left": 0.13, "right": 1, "bottom": 0, "top": 1 - 0.3 / height, "wspace": 0.05}
    panels = figure.subplots(1, 2, gridspec_kw=places)
    for axes, side, title in zip(panels, ("prior", "learned"), ("Prior", "Learned"), strict=True):
        shares = np.full((len(letters), SPELLINGS_A_LETTER), np.nan)
        for row, letter in enumerate(letters):
            shares[row, : len(letter.typed)] = getattr(letter, side)
            for column, typed in enumerate(letter.typed):
                if np.isfinite(share := shares[row, column]):
                    text = f"{_typed(typed)}: {share:.0%}"
                    style = {"color": "white" if share > 0.55 else "black", "size": 7}
                    axes.text(column + 0.5, row + 0.55, text, ha="center", va="center", **style)
        _heat(axes, shares)
        axes.set(xticks=[], yticks=[], title=title)
    for row, letter in enumerate(letters):
        panels[0].text(-0.25, row + 0.55, letter.native, ha="center", va="center", size=10)
        uses = f"{letter.uses:,.0f}" if letter.uses < 1e5 else f"{letter.uses / 1000:,.0f}k"
        panels[0].text(-0.55, row + 0.55, uses, ha="right", va="center", size=6.5, color="#666666")
    return figure


@_svg
def authors(found: Differences) -> Figure:
    figure = _figure(0.7 + _ROW_HEIGHT * len(found.authors))
    axes = figure.subplots()
    _heat(axes, found.shares)
    typed = [_typed(spelling) for habit in found.habits for spelling in habit.authors]
    axes.set_xticks(np.arange(len(typed)) + 0.5, typed, size=8)
    axes.set_yticks(np.arange(len(found.authors)) + 0.5, found.authors, size=6.5)
    axes.xaxis.tick_top()
    edges = np.cumsum([0, *(len(habit.authors) for habit in found.habits)])
    axes.vlines(edges[1:-1], 0, len(found.authors), "#444444", linewidth=0.8)
    above = axes.secondary_xaxis("top")
    above.set_xticks((edges[1:] + edges[:-1]) / 2, [h.native for h in found.habits], size=11)
    above.tick_params(length=0, pad=17)
    above.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure
