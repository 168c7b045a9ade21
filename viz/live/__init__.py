"""Pages that answer the user: in a browser tab, in a notebook, or on a static site.

Reading order:

- what a page is, and how it is spoken to: page, messages, assets
- in a browser tab: server, background, tab
- in a notebook: notebook, widget
- the pages: picture, explore/, playground/, with their JavaScript in views/
"""
