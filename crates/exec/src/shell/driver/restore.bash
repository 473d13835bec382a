# Gives a new bash the state that `save.bash` printed. The order keeps each part from disturbing the next.
{
  \builtin eval "\builtin unset -v $__natives_inherited";
  \builtin eval "$__natives_variables";
  # A definition is no command to a DEBUG trap. Any command, as from a body that bash printed wrongly, is skipped.
  \builtin shopt -s extglob extdebug;
  \builtin trap -- '[[ $BASH_COMMAND == *\$__natives_functions* ]]' DEBUG;
  \builtin eval "$__natives_functions";
  __natives_text=$__natives_functions \builtin trap - DEBUG;
  \builtin eval "\builtin shopt -u ${BASHOPTS:+${BASHOPTS//:/ }}; \builtin set +o ${SHELLOPTS//:/ +o }";
  \builtin eval "{ $__natives_statements"$'\n''} || ((1))';
  \builtin unset __natives_inherited __natives_variables __natives_functions __natives_statements;
} || ((1))
