"""The legend that a schematic needs: one key for each colour in it that has a meaning."""

from dataclasses import replace

from chalkgrad.viz.layout.schematic import HEAT_KEY, Key, Note, Role, Schematic


def with_legend(schematic: Schematic) -> Schematic:
    cards = list(schematic.cards.values())
    roles = {card.role for card in cards if card.title}
    meanings: dict[Role, str] = {
        "input": "data" if "parameter" in roles else "input",
        "parameter": "parameter",
        "output": "output",
    }
    seen = {card.role for card in cards if card.title and not card.color}
    keys = [Key(meaning, role) for role, meaning in meanings.items() if role in seen]
    signed = any("∇" in f"{card.gradient.prefix}{card.gradient.text}" for card in cards)
    circuit = any(card.gate is not None for card in cards) and not signed
    if any(card.stacked for card in cards):
        keys.append(Key("folded", "folded"))
    if shared := [card.role for card in cards if card.shared]:
        keys.append(Key("shared: drawn at each use", shared[0], dashed=True))
    gradients = {card.gradient.tone for card in cards if card.gradient.text}
    if sum(bool(card.value.text) for card in cards) > 1 or gradients:
        if any(card.value.text for card in cards):
            keys.append(Key("value", sample=Note("→" if circuit else "1.0", "value")))
        if any(str(card.detail.text).isdigit() for card in cards):  # or it might pass for a value
            keys.append(Key("shape", sample=Note("2 × 3")))
        if "gradient" in gradients:
            keys.append(Key("gradient", sample=Note("←" if circuit else "∇", "gradient")))
        if "faint" in gradients:
            keys.append(Key("gradient not computed yet", sample=Note("?", "faint")))
    if any(wire.dashed for wire in schematic.wires):
        keys.append(Key("through hidden nodes", sample=Note(r"$\cdots$")))
    if schematic.has_heat_maps:
        keys.append(HEAT_KEY)
    if any(card.lit == "highlight" for card in cards):
        keys.append(Key("highlighted", sample=Note(tone="highlight")))
    return replace(schematic, legend=tuple(keys))
