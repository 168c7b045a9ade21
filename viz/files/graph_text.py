"""A schematic as text: a description for screen readers, DOT, and Mermaid."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import TYPE_CHECKING

from chalkgrad.viz.formula.markup import plain
from chalkgrad.viz.layout.schematic import Card, Note, Schematic
from chalkgrad.viz.layout.thumbnails import Thumbnail
from chalkgrad.viz.scene.tints import look_in
from chalkgrad.viz.themes import Theme

if TYPE_CHECKING:
    import graphviz

# The limits of many versions of Mermaid. A chart can't know which will show it, or raise them.
_MOST_MERMAID_EDGES, _MOST_MERMAID_CHARACTERS = 500, 50_000
# Mermaid takes any line with "direction TB" in it for a command, even inside quotes. It also
# uses ﬂ and ¶ to mark character codes while it parses.
_MERMAID_SYNTAX = re.compile(r"(?<=direction)\s|[ﬂ¶]|[^a-zA-Z0-9 ,.=()\xa1-\U0010ffff]")


def _words(note: Note) -> str:
    if isinstance(note.text, str):
        return plain(note.text)
    if isinstance(note.text, Thumbnail):
        return str(note.text)
    return "[" + "; ".join(", ".join(row) for row in note.text) + "]"


def card_name(card: Card) -> str:
    return plain(card.title or card.gate or "")


def _lines(card: Card) -> list[str]:
    """All that a card says, a line at a time."""
    gradient = _words(card.gradient)
    if gradient and not gradient.startswith("∇"):
        gradient = f"∇ {gradient}"
    name = f"{plain(card.title)} {_words(card.formula)}" if card.formula.text else plain(card.title)
    lines = name, plain(card.gate or ""), _words(card.detail), _words(card.value)
    return [line for line in (*lines, gradient) if line]


def _heading(schematic: Schematic) -> str:
    return "\n".join(filter(None, [plain(schematic.title), *map(_words, schematic.caption)]))


def describe(schematic: Schematic) -> tuple[str, str]:
    """A title for the picture, and what it shows, in plain words."""
    entering = defaultdict(list)
    for wire in schematic.wires:
        entering[wire.target].append(wire)
    sentences = []
    for key, card in schematic.cards.items():
        name, *notes = _lines(card) or [""]
        sentence = f"{name} ({', '.join(notes)})" if notes else name
        if wires := entering[key]:
            sentence += " from " + " and ".join(
                card_name(schematic.cards[w.source]) + " through hidden nodes" * w.dashed
                for w in wires
            )
            if ops := dict.fromkeys(
                _words(w.label) for w in wires if w.label.text and not w.dashed
            ):
                sentence += " by " + ", ".join(ops).replace("\n", " ")
        sentences.append(sentence + ".")
    for frame in schematic.frames:
        inside = ", ".join(card_name(schematic.cards[key]) for key in frame.cards)
        sentences.append(f"The frame {plain(frame.title)} holds {inside}.")
    feeding = {wire.source for wire in schematic.wires}
    results = ", ".join(plain(c.title) for k, c in schematic.cards.items() if k not in feeding)
    title = f"Computational graph of {results}" if results else "Computational graph"
    return title, " ".join([*sentences, *map(_words, schematic.caption)])


def _frame_lines(
    schematic: Schematic, ids: dict[Hashable, str], opening: Callable[[int, str], str], closing: str
) -> Iterator[str]:
    """The frames as nested subgraphs, each of which lists its cards."""
    for key in schematic.cards:
        around = [(i, frame) for i, frame in enumerate(schematic.frames) if key in frame.cards]
        yield from (opening(i, plain(f.title)) for i, f in around if f.cards[0] == key)
        yield from [ids[key]] if around else []
        yield from (closing for _, frame in around if frame.cards[-1] == key)


def to_graphviz(schematic: Schematic, theme: Theme, down: bool) -> "graphviz.Digraph":
    import graphviz

    def text(lines: str) -> str:
        # Graphviz reads entities in any label, and backslashes as commands.
        escaped = lines.replace("&", "&amp;").replace("\\", "\\\\").replace("\n", "\\n")
        return str(graphviz.nohtml(escaped))

    font = {"fontname": "Helvetica", "fontcolor": theme.ink}
    dot = graphviz.Digraph(
        graph_attr={"rankdir": "TB" if down else "LR", "bgcolor": "transparent", **font},
        node_attr={"shape": "box", "style": "rounded,filled", **font},
        edge_attr={"color": theme.wire, **font},
    )
    if heading := _heading(schematic):
        dot.attr(label=text(heading), labelloc="t")
    ids = {key: f"n{i}" for i, key in enumerate(schematic.cards)}
    lit = {"color": theme.highlight, "penwidth": "2.5"}
    for key, card in schematic.cards.items():
        look = look_in(card.color, theme) if card.color else theme.roles[card.role]
        style = {"fillcolor": look.fill, "color": look.stroke} | (lit if card.lit else {})
        if card.gate:
            style["shape"] = "ellipse"
        if card.shared:
            style["style"] = "rounded,filled,dashed"
        dot.node(ids[key], text("\n".join(_lines(card))), **style)
    for wire in schematic.wires:
        label = text(_words(wire.label)) or None
        style = {"color": look_in(wire.color, theme).stroke} if wire.color else {}
        style |= (lit if wire.lit else {}) | ({"style": "dashed"} if wire.dashed else {})
        dot.edge(ids[wire.source], ids[wire.target], label, **style)

    def cluster(number: int, title: str) -> str:
        label = text(title).replace('"', '\\"')
        look = f'style="rounded,dashed" color="{theme.wire}"'
        return f'subgraph cluster_{number} {{ label="{label}" {look}'

    dot.body += [f"\t{line}\n" for line in _frame_lines(schematic, ids, cluster, "}")]
    return dot


def _mermaid_text(text: str) -> str:
    """Text in quotes, with whatever Mermaid, Markdown or HTML might act on as a character code."""
    safe = _MERMAID_SYNTAX.sub(lambda match: f"#{ord(match[0])};", text)
    return '"' + (safe.replace("#10;", "<br>") or " ") + '"'


def to_mermaid(schematic: Schematic, theme: Theme, down: bool) -> str:
    ids = {key: f"n{i}" for i, key in enumerate(schematic.cards)}
    lines = []
    for key, card in schematic.cards.items():
        text = _mermaid_text("\n".join(_lines(card)))
        shape = f"(({text}))" if card.gate else f"({text})"
        lines.append(f"{ids[key]}{shape}:::{card.role}")
    lines += _frame_lines(
        schematic, ids, lambda i, title: f"subgraph frame{i}[{_mermaid_text(title)}]", "end"
    )
    lines += [f"style frame{i} fill:none,stroke:{theme.wire}" for i in range(len(schematic.frames))]
    for wire in schematic.wires:
        label = f"|{_mermaid_text(_words(wire.label))}|" if wire.label.text else ""
        arrow = "-.->" if wire.dashed else "==>" if wire.lit else "-->"
        lines.append(f"{ids[wire.source]} {arrow}{label} {ids[wire.target]}")
    lines += _mermaid_styles(schematic, ids, theme)
    if heading := _heading(schematic):
        lines = [f"subgraph figure[{_mermaid_text(heading)}]", *lines, "end"]
        lines.insert(1, f"direction {'TB' if down else 'LR'}")
        lines.append("style figure fill:none,stroke:none")
    chart = "\n    ".join([f"flowchart {'TB' if down else 'LR'}", *lines]) + "\n"
    _refuse_too_large(chart, len(schematic.wires))
    return chart


def _mermaid_styles(schematic: Schematic, ids: dict[Hashable, str], theme: Theme) -> Iterator[str]:
    for number, wire in enumerate(schematic.wires):
        if wire.color:
            yield f"linkStyle {number} stroke:{look_in(wire.color, theme).stroke}"
    for role in dict.fromkeys(card.role for card in schematic.cards.values()):
        look = theme.roles[role]
        yield f"classDef {role} fill:{look.fill},stroke:{look.stroke},color:{theme.ink}"
    for key, card in schematic.cards.items():
        if card.color:
            look = look_in(card.color, theme)
            yield f"style {ids[key]} fill:{look.fill},stroke:{look.stroke}"
        if card.lit:
            yield f"style {ids[key]} stroke:{theme.highlight},stroke-width:3px"
        if card.shared:
            yield f"style {ids[key]} stroke-dasharray:6 4"


def _refuse_too_large(chart: str, edges: int) -> None:
    length = len(chart.encode("utf-16-le", "surrogatepass")) // 2  # as JavaScript counts
    for count, most, what in (
        (edges, _MOST_MERMAID_EDGES, "edges"),
        (length, _MOST_MERMAID_CHARACTERS, "characters"),
    ):
        if count > most:
            raise ValueError(
                f"many versions of Mermaid show at most {most:,} {what}, "
                f"and this chart has {count:,}; draw fewer nodes, or save it as .svg or .dot"
            )
