# The DEBUG trap of a long run. It calls the full one back for what could end bash without our EXIT trap.
{
  case $BASH_COMMAND in
    *exec*|*trap*)
      # `on_exit.bash` says why this comes first.
      [[ -s $__natives_request ]] || \builtin trap - CHLD || ((1));
      __natives_budget=1; \builtin trap -- "$__natives_debug_trap" DEBUG; \builtin eval "$__natives_debug_trap";;
  esac;
} 2>/dev/null
