# Notes the settings, the aliases, the names of the functions and the variables that change a value, without a fork.
# The last notes become the earlier ones.
{
  __natives_earlier=("${__natives_now[@]-}");
  {
    \builtin eval "{ $__natives_print_settings; } || ((1))"; \builtin printf '\0';
    \builtin alias -p; \builtin printf '\0'; \builtin declare -F; \builtin printf '\0'; \builtin declare -ilu;
  } >|"$__natives_notes";
  for __natives_index in 0 1 2 3; do
    IFS='' \builtin read -r -d '' __natives_text;
    __natives_now[__natives_index]=$__natives_text;
  done <"$__natives_notes";
} || ((1))
