"""What each view shows of a graph."""
