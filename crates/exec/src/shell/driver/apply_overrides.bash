# Sets the `env` of one run. A value starts with `=`, or is empty for a removal. After a refusal the command is dropped.
{
  for ((__natives_index = 0; __natives_index < __natives_count; __natives_index++)); do
    __natives_name=${__natives_names[__natives_index]} __natives_text=${__natives_values[__natives_index]};
    # The saved state is from before PROMPT_COMMAND.
    [[ ! ${__natives_has_prompted-} ]] || __natives_prompted[__natives_index]=$(\builtin declare -p "$__natives_name");
    # A variable's attributes would evaluate the value as arithmetic, or change it. Bash 3.2 has no `-n`.
    \builtin unset -n "$__natives_name";
    \builtin unset -v "$__natives_name" &&
      { [[ ! $__natives_text ]] || \builtin export "$__natives_name$__natives_text"; } || __natives_refused=1;
  done;
  \builtin unset __natives_names __natives_values;
  [[ ! $__natives_refused ]] || __natives_command='';
  \builtin printf '\0overrides=%s\0' "$__natives_refused" >>"$__natives_replies";
} || ((1))
