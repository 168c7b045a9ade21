"""Architecture diagrams. ``architecture`` turns a graph into blocks, and ``view`` draws them."""

from chalkgrad.viz.views.blocks.view import draw_blocks, is_architecture

__all__ = ["draw_blocks", "is_architecture"]
