"""Labels that mean something to DOT, XML, Mermaid or TeX, and must stay text all the same."""

LABELS = [
    *("a{b", "a|b", "<b>", 'a"b', "a\\", "a:b", "a&amp;b", "</script>", "two\nlines"),
    *("cost in $", "50%", "∂L/∂w", "größe", "权重", "`a`", "#35;", "%% x", "\\N", "**a**"),
]
