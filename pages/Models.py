from tccast.ui import setup, shell

with shell.open_page("Models"):
    setup.show()
