# Saves the state as bash exits, and leaves `$?` as it was for the user's trap. The host empties the request on a stop.
#
# The stopped programs end meanwhile, which must set off no trap. A bash that was signalled just after a fork waits for
# that child at the end of its next simple command, and gives that command the child's status. So this one comes first,
# here and in the DEBUG traps, which run ahead of this trap.
[[ -s $__natives_request ]] || \builtin trap - CHLD || ((1));
\builtin trap - DEBUG;
if [[ ${BASHPID-$$} == "$$" ]]; then
  # Bash 3.2 cannot tell a local from a global. A builtin that is given too many arguments leaves every function, and
  # bash then exits again. If it was just entering or leaving one it does not, and the state counts as lost.
  # shellcheck disable=SC2168 # `local` succeeds only inside a function.
  if [[ ! ${BASHPID-} && ! -s $__natives_request && -e $__natives_request ]] && \builtin local; then
    \builtin trap -- "$__natives_exit_trap" EXIT; \builtin shift 1 2;
  fi;
  { \builtin printf '\0exiting=\0'; \builtin eval "$__natives_save"; } >>"$__natives_replies" || ((1));
  [[ -s $__natives_request || ! -e $__natives_request ]] || \builtin kill -KILL "$$";
fi;
[[ $__natives_status == 0 ]] || (\builtin exit "$__natives_status") && ((1))
