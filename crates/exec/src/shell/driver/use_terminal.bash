# Gives the command the terminal that bash was started on.
exec <&97 >&98 2>&99 97<&- 98>&- 99>&-
