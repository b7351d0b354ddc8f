from tccast.ui import shell
from tccast.ui.results import page

with shell.open_page("Results"):
    page.show()
