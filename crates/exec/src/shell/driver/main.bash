# The loop that a session's bash runs: report, read a request, run its command.
#
# It is parsed once, which makes it immune to aliases and `set -v`. It defines no function. The variables that it
# assigns are arrays, because `set -a` exports no array. Between commands its standard streams are the null device.
[[ ${BASH_VERSINFO[0]} -ge 3 ]] || exit 2;
builtin unset BASH_EXECUTION_STRING __natives_main;
builtin declare -r +x __natives_replies __natives_wake __natives_request __natives_notes __natives_pwd_flag
  __natives_print_state __natives_print_globals __natives_classify __natives_unwatched __natives_long_run_trap
  __natives_save __natives_rearm __natives_before_command __natives_on_exit __natives_abandon
  __natives_debug_trap __natives_exit_trap __natives_abandon_trap __natives_return_trap;
builtin declare -a __natives_status __natives_final_status __natives_is_running __natives_flags __natives_position
  __natives_previous __natives_budget __natives_must_rearm __natives_lent_trace __natives_user_exit __natives_text
  __natives_word __natives_name __natives_kind __natives_index __natives_last_argument __natives_has_early_trap;
__natives_must_rearm=${BASH_ENV-};
builtin shopt -s expand_aliases;
# The outer loops catch a stray `break`, and an abandoned command. In the inner one's condition, `set -e` and ERR traps
# do not apply. All are `until` loops, so that they end under `set -n`, where every command succeeds.
until ((0)); do until ((0)); do until
  {
    __natives_text='' builtin trap - DEBUG;
    __natives_status=${__natives_final_status:-$__natives_status} __natives_text='';
    builtin let __natives_text=1;
    # Only in POSIX mode does a builtin win over a function, here one named `builtin`.
    [[ $__natives_text ]] || {
      POSIXLY_CORRECT=1; unset -f builtin enable; unset POSIXLY_CORRECT;
      enable builtin let shopt trap; builtin shopt -s expand_aliases; builtin trap - DEBUG;
      builtin let __natives_text=1;
      [[ $__natives_text ]] || { trap - DEBUG EXIT; exit "$__natives_status"; };
    };
    __natives_flags=$-;
    builtin enable alias cd declare eval exec exit export printf pwd read set shift shopt trap umask unset;
    # `builtin exec` would undo its redirections, so this name cannot stay a function either.
    builtin unset -f exec;
    builtin set +x;
    # Before bash 5, `eval` gives 1 for a syntax error, where `bash -c` gives 2.
    [[ ${BASH_VERSINFO[0]}$__natives_status${__natives_final_status-} != [34]1 ]] ||
      (builtin eval $'\\builtin set -n\n'"$__natives_command") || __natives_status=2;
    [[ ! ${__natives_must_rearm-} ]] || builtin eval "$__natives_rearm";
    # Skipping over this substitution resets the parser. After an unclosed `$(`, bash 5.2 would corrupt its heap.
    # `$?` is taken here too, where that sets off no DEBUG trap.
  } >"/dev/null${__natives_never_set+$(:)}" 2>&$((__natives_status = $?, __natives_is_running = 0, 1));
  [[ ${__natives_after-} != exit ]] || builtin exit "$__natives_status";
  if [[ ${__natives_user_exit-} && ! ${__natives_final_status-} ]]; then
    # As under `bash -c`, an EXIT trap runs when the command that set it ends.
    __natives_command=$__natives_user_exit __natives_previous_status=${__natives_status#0};
    __natives_final_status=$__natives_status;
  else
    exec </dev/null >/dev/null 2>&1;
    __natives_final_status='' __natives_command[0]='';
    builtin trap -- "$__natives_exit_trap" EXIT;
    [[ $__natives_flags != *x* ]] || builtin set -x;
    # A regular file stands where the channel was if somebody has emptied our folder. A Windows pipe looks like one.
    {
      builtin printf '\0cwd='; builtin pwd "$__natives_pwd_flag"; builtin printf '\0done=%s\0' "$__natives_status";
      builtin eval "${__natives_cleanup-}";
      builtin eval "$__natives_save";
    } >>"$__natives_replies" && [[ $__natives_replies != /* || ! -f $__natives_replies ]] || builtin exit "$__natives_status";
    # A trapped signal can interrupt the read. Its timeout overrides TMOUT, which could strike after the line was taken.
    # The request is in a file, as bash reads a pipe byte by byte.
    until builtin read -r -t 99999999 __natives_text; do (($? > 128)) || builtin exit; done <"$__natives_wake" || builtin exit;
    builtin read -r -d '' __natives_text <"$__natives_request" || builtin exit;
    builtin eval "$__natives_text";
    builtin eval "$__natives_setup";
    __natives_flags=$- __natives_text='';
    builtin set +x;
    # Redirecting the `eval` instead would keep copies in descriptors 10 to 12, and be undone before an EXIT trap runs.
    [[ ! $__natives_stdout ]] || exec <"$__natives_stdin" >>"$__natives_stdout" 2>&1 || builtin exit;
    [[ ! $__natives_stderr ]] || exec 2>>"$__natives_stderr" || builtin exit;
  fi;
  ((0));
do
  # Tracing goes back on inside the `eval`, which would otherwise be traced itself.
  [[ $__natives_flags != *x* ]] ||
    __natives_command='{ \builtin set -x; (\builtin exit "${__natives_previous_status:-0}") && ((1)); } >/dev/null 2>&1; '$__natives_command;
  # A last backslash would leave the parser of bash 3.2 unable to read a trap.
  [[ ${BASH_VERSINFO[0]} != 3 || $__natives_command != *\\ ]] || __natives_command+=$'\n\n';
  __natives_user_exit='' __natives_position='' __natives_previous='' __natives_must_rearm='' __natives_budget=1000;
  builtin trap -- "$__natives_exit_trap" EXIT;
  builtin trap -- "$__natives_abandon_trap" TRAP;
  builtin trap - VTALRM;
  __natives_is_running=1;
  if [[ $__natives_is_watched ]]; then builtin trap -- "$__natives_debug_trap" DEBUG; else __natives_must_rearm=1; fi;
  # The DEBUG trap passes over commands that name a variable of ours.
  for __natives_index in ${__natives_previous_status:+1}; do (builtin exit "$__natives_previous_status") && ((__natives_index)); done;
  # `builtin eval`, unlike `eval`, leaves `set -e` in force inside an && list. The empty loop is neither traced nor trapped.
  builtin eval -- "$__natives_command" && for __natives_index in; do ((1)); done;
done; done; done
