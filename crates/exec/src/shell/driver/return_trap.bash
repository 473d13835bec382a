{ \builtin eval "${__natives_after_source-}"; } >/dev/null 2>&1
