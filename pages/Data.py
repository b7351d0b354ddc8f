from tccast.ui import data, shell

with shell.open_page("Data"):
    data.show()
