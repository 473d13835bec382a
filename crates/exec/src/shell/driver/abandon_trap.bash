{ \builtin eval "$__natives_abandon"; } >/dev/null 2>&1
