from tccast.ui import shell
from tccast.ui.models import page

with shell.open_page("Models"):
    page.show()
