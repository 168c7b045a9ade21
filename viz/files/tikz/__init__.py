"""Scenes as a TikZ picture for pdfLaTeX, with Beamer overlays if there are several."""
