"""Scenes and graphs as SVG, PNG, PDF, DOT, Mermaid and networkx."""
