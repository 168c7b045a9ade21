"""A coordinate or a size as a file writes it."""


def number(x: float, decimals: int = 2) -> str:
    return f"{x:z.{decimals}f}".rstrip("0").rstrip(".")
