from tccast.ui import lab, shell

with shell.open_page("TCCT lab"):
    lab.show()
