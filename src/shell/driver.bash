# The loop that a session's bash runs. `driver.rs` fills in the @NAMES@, drops the comments and joins the lines, so
# that a command's first line is line 1. It is parsed once, which makes it immune to aliases and `set -v`. Between
# commands its standard streams are the null device, which hides it from `set -x`. It defines no function and one variable, an
# array, because arrays are never exported:
#   0 command   1 stdin   2 stdout   3 stderr   4 the previous $?   5 what to do afterwards
#   6 the traps to set   7 the command's $?   8 scratch   9 whether our EXIT trap leads to the user's
builtin unset BASH_EXECUTION_STRING;
builtin shopt -s expand_aliases;
@V@=([5]=reply);
# The outer loop catches a stray `break`. In the inner one's condition, `set -e` and ERR traps do not apply.
# Both are `until` loops, so that they end under `set -n`, where every command succeeds.
until ((0)); do until
  {
    @V@[7]=$?;
    @V@[8]=;
    builtin let '@V@[8]=1';
    # Only in POSIX mode does a builtin win over a function, here one named `builtin`.
    [[ ${@V@[8]} ]] || {
      POSIXLY_CORRECT=1; unset -f builtin enable; unset POSIXLY_CORRECT;
      enable builtin let shopt; builtin shopt -s expand_aliases;
      builtin let '@V@[8]=1';
      [[ ${@V@[8]} ]] || { trap - EXIT; exit "${@V@[7]}"; };
    };
    builtin enable alias declare eval exec exit printf pwd read set shopt trap umask unset;
    # `builtin exec` would undo its redirections, so this name cannot stay a function either.
    builtin unset -f exec;
    builtin trap - DEBUG URG;
    @V@[8]=$-;
    builtin set +x;
  } >/dev/null 2>&1;
  [[ ${@V@[5]-} != exit ]] || builtin exit "${@V@[7]}";
  exec </dev/null >/dev/null 2>&1;
  [[ ${@V@[8]} != *x* ]] || builtin set -x;
  {
    [[ ${@V@[5]-} == reply ]] || { @SAVE@; };
    builtin printf '\0done\0%s\0' "${@V@[7]}";
  } >>@REPLIES@ || builtin exit "${@V@[7]}";
  builtin trap - EXIT;
  # A short command that cannot disturb the shell arrives on the bell itself, and needs none of the steps above.
  # An empty line announces a request in the file. A trapped signal or TMOUT can interrupt the read.
  @V@[0]=;
  builtin trap -- '[[ ! ${@V@[0]} ]] || \builtin continue 9999' URG;
  until
    until builtin read -r @V@; do (($? > 128)) || builtin exit; done;
    [[ ! ${@V@[0]} ]];
  do
    builtin eval -- "${@V@[0]}" </dev/null >>@STDOUT@ 2>&1 && @V@[7]=0 @V@= || @V@[7]=$? @V@=;
    builtin printf '\0done\0%s\0' "${@V@[7]}";
  done <@BELL@ >>@REPLIES@ || builtin exit;
  builtin trap - URG;
  builtin read -r -d '' @V@ <@REQUEST@ || builtin exit;
  builtin eval "@V@=${@V@[0]}";
  [[ ${@V@[6]} != *e* ]] || builtin trap -- @ON_EXIT@ EXIT;
  [[ ${@V@[6]} != *c* ]] || builtin trap -- '\builtin continue 9999' URG;
  [[ ${@V@[6]} != *x* ]] || builtin trap -- @ON_EXIT@'{ \builtin exit 143; } 2>/dev/null' URG;
  [[ ${@V@[6]} != *w* ]] || builtin trap -- @WATCH@ DEBUG;
  ((0));
do
  # Tracing goes back on inside the `eval`, which would otherwise be traced itself.
  [[ $- != *x* ]] || {
    builtin set +x;
    @V@[0]="{ \builtin set -x; (\builtin exit ${@V@[4]}) && ((1)); } >/dev/null 2>&1; ${@V@[0]}";
  };
  # Redirecting the `eval` instead would keep copies in descriptors 10 to 12, and be undone before an EXIT trap runs.
  exec <"${@V@[1]}" >>"${@V@[2]}" 2>&1 || builtin exit;
  [[ ! ${@V@[3]} ]] || exec 2>>"${@V@[3]}" || builtin exit;
  ((@V@[4] == 0)) || (builtin exit "${@V@[4]}") && ((1));
  # `builtin eval`, unlike `eval`, leaves `set -e` in force inside an && list.
  builtin eval -- "${@V@[0]}" && { ((1)); } >/dev/null 2>&1;
done; done
