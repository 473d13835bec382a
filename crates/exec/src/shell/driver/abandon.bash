# Leaves a stopped command once its processes are gone, and goes back to the loop. Where that is unsure, bash exits.
if [[ ${__natives_is_running-} == 1 ]]; then
  # The DEBUG trap counts the second of these commands, unless we have interrupted it.
  __natives_index=$__natives_budget;
  \builtin trap - DEBUG;
  \builtin trap -- "$__natives_exit_trap" EXIT;
  __natives_user_exit='';
  # Descriptor 3 is open while bash reads a substitution. Bash 3.2 miscounts a `continue` in the test of a loop.
  if [[ $__natives_index == "$__natives_budget" || ${FUNCNAME-}${BASH_SOURCE-} || $- == *e* || -o posix ]] ||
    { ((1)); } <&3 ||
    case ${BASH_VERSINFO[0]}$__natives_command in 3*while*done*|3*until*done*|3*eval\ [\"\$]*) ;; *) ((0));; esac ||
    ! {
      \builtin printf '\\builtin ulimit -Sn '; \builtin ulimit -Sn;
      \builtin printf '\\builtin '; \builtin shopt -p extdebug;
      \builtin printf '\\builtin set +ET -%s' "${-//[!BEThp]/}";
    } >|"$__natives_notes";
  then \builtin exit 143; fi;
  # After a subshell, a trap runs only when the next command has begun, and `continue` does not hold that one back. So
  # it can open no file, and is skipped under `extdebug`: while loops are being left, a DEBUG trap runs nothing, but
  # its syntax error still counts as a failure. Back in our loop, the same trap undoes all this, and waits for a
  # subshell, because an interrupted `wait` leaves children unreaped until the next one.
  \builtin read -r -d '' __natives_text <"$__natives_notes";
  \builtin shopt -s extdebug;
  \builtin ulimit -Sn 3;
  \builtin trap -- 'if ((__natives_is_running--)); then \builtin continue 9999;
    else \builtin trap - DEBUG; \builtin eval "$__natives_text"; (\builtin exit 0); fi'$'\n'')' DEBUG;
  ((1));
fi
