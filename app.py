from tccast.ui import home, shell

with shell.open_page("Home"):
    home.show()
