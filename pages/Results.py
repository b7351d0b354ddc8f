from tccast.ui import results, shell

with shell.open_page("Results"):
    results.show()
