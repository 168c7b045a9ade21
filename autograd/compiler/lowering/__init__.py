"""Turn terms into instructions over fixed buffers."""
