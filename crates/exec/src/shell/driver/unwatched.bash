# Stands in for `before_command.bash`, in a subshell.
{ \builtin printf '\0position=\0'; [[ $BASH_COMMAND != *exec* && $BASH_COMMAND != *trap* ]] || \builtin eval "$__natives_save"; } >>"$__natives_replies"
