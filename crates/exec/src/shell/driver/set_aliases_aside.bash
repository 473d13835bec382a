# An alias would spoil the definition of a function with its name, and be run instead of it.
for __natives_index in "${!__natives_functions_typed[@]}"; do
  __natives_name=${__natives_functions_typed[__natives_index]};
  ! \builtin alias "$__natives_name" || {
    __natives_cleanup+=$'\n'"\builtin declare -F $__natives_name >/dev/null || \builtin $(\builtin alias "$__natives_name")";
    \builtin unalias "$__natives_name";
  };
done;
\builtin unset __natives_functions_typed
