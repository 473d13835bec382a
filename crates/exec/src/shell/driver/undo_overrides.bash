# Takes back what the user's code has done to standard commands between the last two runs of `note_definitions.bash`.
# After a `source`, a function may have changed though no name has.
{
  [[ ${__natives_earlier[1]}${__natives_earlier[2]} == "${__natives_now[1]}${__natives_now[2]}" && ! $__natives_typed ]] ||
    \builtin eval "{ $__natives_drop_script; } || ((1))";
  [[ ${__natives_earlier[0]} == "${__natives_now[0]}" ]] ||
    \builtin eval "{ \builtin unset -v $__natives_settings; ${__natives_earlier[0]} } || ((1))";
  [[ ! $__natives_typed ]] || while IFS=' =' \builtin read -r _ _ __natives_name _; do
    [[ ${__natives_earlier[3]}$__natives_declared == *" $__natives_name"[=[:space:]]* ]] ||
      \builtin declare +ilu -- "$__natives_name";
  done <<<"${__natives_now[3]%$'\n'}";
} || ((1))
