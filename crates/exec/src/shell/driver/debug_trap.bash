# Commands in a trap change `$_`, so it is put back. Old versions lose PIPESTATUS too, which only expansions spare.
{
  case ${BASH_VERSION-}$BASH_COMMAND in
    *__natives_*) ;;
    3*PIPESTATUS*|4.[0-3]*PIPESTATUS*)
      case $((__natives_position = __natives_must_rearm = 1))$(\builtin eval "$__natives_unwatched") in esac;;
    *)
      # `on_exit.bash` says why this comes first.
      [[ -s $__natives_request ]] || \builtin trap - CHLD || ((1));
      { __natives_last_argument=$_; \builtin eval "$__natives_before_command"; \builtin : "$__natives_last_argument"; } >&2;;
  esac;
} 2>/dev/null
