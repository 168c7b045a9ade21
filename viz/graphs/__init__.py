"""Recorded graphs as pictures: fold, choose a view, lay out, compose."""
