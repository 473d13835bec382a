\builtin source "$__natives_snapshot" 2>|"$__natives_messages"
