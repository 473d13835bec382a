# Takes back the `cwd` and `env` of one run. What the command itself changed is kept, as it would be in any run.
{
  if [[ $__natives_directory && ${PWD-} -ef $__natives_directory ]]; then
    \builtin cd -- "$__natives_earlier_directory";
    \builtin unset -v OLDPWD; \builtin eval "$__natives_earlier_oldpwd";
  fi;
  for ((__natives_index = 0; __natives_index < __natives_count; __natives_index++)); do
    __natives_name=${__natives_names[__natives_index]};
    [[ ${!__natives_name+=}${!__natives_name-} == "${__natives_values[__natives_index]}" ]] &&
      \builtin unset -v "$__natives_name" &&
      \builtin eval "${__natives_prompted[__natives_index]-${__natives_declarations[__natives_index]}}";
  done;
  \builtin unset __natives_names __natives_values __natives_declarations __natives_prompted;
} >/dev/null || ((1))
