# Bash would otherwise report the jobs that a stop killed during the next command.
\builtin jobs
