# Tells the host what kind of command bash is about to run, because bash cannot be asked while it waits for a process:
#   plain     a program or a builtin at the top level, which can be abandoned
#   exec      bash becomes a program, so the state is saved first
#   trap      it may replace our EXIT trap, so the state is saved first
#   unknown   its name cannot be told and may be `exec`, so the state is saved first
#   doubtful  anything else, such as a command that would go on with the half-made value of a substitution
# Abandoning a doubtful one could run `rm -r "$(killed)/"`, so a stop replaces bash there.
[[ ! ${__natives_lent_trace-} ]] || { \builtin set +T; __natives_lent_trace=''; };
if [[ $BASH_SUBSHELL != 0 || ${BASHPID-$$} != "$$" ]]; then \builtin trap - DEBUG; else
  [[ ! ${__natives_must_rearm-} ]] || \builtin eval "$__natives_rearm";
  __natives_kind=doubtful __natives_text=${BASH_COMMAND:0:256};
  # This costs many times what a builtin does, so a long loop goes on unwatched.
  if ((__natives_budget-- <= 0)); then
    case $__natives_command in *exec*|*trap*) \builtin trap -- "$__natives_long_run_trap" DEBUG;; *) \builtin trap - DEBUG;; esac;
  # Inside a trap, BASH_COMMAND stays what it was.
  elif [[ $__natives_text != "${__natives_previous-}" ]]; then
    __natives_previous=$__natives_text;
    if case ${__natives_text%% *} in
      *[!-+./:_[:alnum:]]*|.|builtin|command|exec|mapfile|read|readarray|select|source|trap) ((0));;
      *) ! \builtin declare -F -- "${__natives_text%% *}";;
    esac; then __natives_kind=plain; else \builtin eval "$__natives_classify"; fi;
  fi;
  if [[ $__natives_kind == plain ]]; then
    [[ ! ${FUNCNAME-}${BASH_SOURCE-}${__natives_has_early_trap-} ]] || __natives_kind=doubtful;
    case $BASH_COMMAND in *[\$\<\>]\(*|*\`*|*\$\{[\ \|]*) __natives_kind=doubtful;; esac;
  fi;
  [[ $__natives_kind == plain ]] || __natives_must_rearm=1;
  if [[ $__natives_kind != "${__natives_position-}" ]]; then
    __natives_position=$__natives_kind;
    {
      \builtin printf '\0position=%s\0' "$__natives_kind";
      [[ $__natives_kind == [pd]* ]] || { __natives_position=''; \builtin eval "$__natives_save"; };
    } >>"$__natives_replies" || ((1));
  fi;
fi
