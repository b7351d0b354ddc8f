from tccast.ui import lessons, shell

with shell.open_page("Lessons"):
    lessons.show()
