{ ((__natives_status = $?, 1)); \builtin eval "$__natives_on_exit" && ((1)); } >/dev/null 2>&1
