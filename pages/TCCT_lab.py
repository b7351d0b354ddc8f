from tccast.ui import shell
from tccast.ui.lab import page

with shell.open_page("TCCT lab"):
    page.show()
