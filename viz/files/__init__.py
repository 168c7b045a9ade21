"""Writing pictures as SVG, PNG, PDF, TikZ, PowerPoint, GIF or HTML, and graphs as text."""
