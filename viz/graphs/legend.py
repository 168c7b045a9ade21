"""The legend that a sheet needs: one key for each colour in it that has a meaning."""

from dataclasses import replace

from chalkgrad.viz.graphs.sheet import Key, Note, Role, Sheet


def with_legend(sheet: Sheet) -> Sheet:
    cards = list(sheet.cards.values())
    roles = {card.role for card in cards if card.title}
    meanings: dict[Role, str] = {
        "input": "data" if "parameter" in roles else "input",
        "parameter": "parameter",
        "output": "output",
    }
    keys = [Key(meaning, role) for role, meaning in meanings.items() if role in roles]
    circuit = any(card.gate is not None for card in cards)
    if any(card.stacked for card in cards):
        keys.append(Key("folded", "folded"))
    gradients = {card.gradient.tone for card in cards if card.gradient.text}
    if sum(bool(card.value.text) for card in cards) > 1 or gradients:
        if any(card.value.text for card in cards):
            keys.append(Key("value", sample=Note("→" if circuit else "1.0", "value")))
        if "gradient" in gradients:
            keys.append(Key("gradient", sample=Note("←" if circuit else "∇", "gradient")))
        if "faint" in gradients:
            keys.append(Key("gradient not computed yet", sample=Note("?", "faint")))
    if any(card.lit == "highlight" for card in cards):
        keys.append(Key("highlighted", sample=Note(tone="highlight")))
    return replace(sheet, legend=tuple(keys))
