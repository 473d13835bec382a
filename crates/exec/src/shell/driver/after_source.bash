# Drops the user's overrides once a command has sourced a start-up file. What another file defines is the command's own.
# In bash 4.4, a `[[` changes BASH_COMMAND even inside a trap.
__natives_sourced[0]=$BASH_COMMAND;
[[ ${FUNCNAME-}${BASH_SOURCE-} ]] || {
  \builtin eval "$__natives_note";
  [[ ! $__natives_sourced =~ $__natives_start_up_file ]] || \builtin eval "$__natives_undo; $__natives_note; $__natives_alias_script";
} || ((1))
