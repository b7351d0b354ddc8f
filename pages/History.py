from tccast.ui import history, shell

with shell.open_page("History"):
    history.show()
