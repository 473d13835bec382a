# The part of `before_command.bash` for a command that does not start with the plain name of a program.
while
  __natives_word=${__natives_text%% *};
  case $__natives_word in
    "$__natives_text"|*[\\\(\`]*) ((0));;
    # Drops the first quoted part of an assignment.
    [A-Za-z_]*=*[\"\']*)
      __natives_name=${__natives_word#"${__natives_word%%[\"\']*}"}; __natives_name=${__natives_name:0:1};
      [[ $__natives_text == *$__natives_name*$__natives_name* && $__natives_text != *\\$__natives_name* ]] &&
        __natives_text=x=${__natives_text#*"$__natives_name"*"$__natives_name"};;
    command|-p|builtin|[A-Za-z_]*=*) __natives_text=${__natives_text#* };;
    *) ((0));;
  esac;
do ((1)); done;
# The name that the word stands for, if it is quoted or is one variable.
__natives_name=${__natives_word//[\"\'\\\{\}]/};
if [[ $__natives_name == \$[A-Za-z_]* && $__natives_name != ?*[!A-Za-z0-9_]* ]]; then
  __natives_name=${__natives_name#?}; __natives_name=${!__natives_name-}; __natives_name=${__natives_name%% *};
fi;
case $__natives_name in
  exec)
    __natives_text=${__natives_text#* };
    case ${__natives_text%% *} in exec|*[\<\>]*) ;; *) __natives_kind='exec';; esac;;
  # After a DEBUG trap of the user's, nothing would say that the saved state is out of date.
  trap) [[ ${__natives_text##*[\'\"]} == *DEBUG* ]] || __natives_kind='trap';;
  # These would block again after the trap that abandons them.
  read|mapfile|readarray|select) ;;
  *)
    if [[ $__natives_name == source || $__natives_name == . ]] || \builtin declare -F -- "$__natives_name"; then
      # `set -T` lets this trap look inside, for `exec` and `trap`. It is taken back before the first command there.
      if [[ $- != *T* && ${BASHPID-} ]] && \builtin trap -p RETURN >|"$__natives_notes" && [[ ! -s $__natives_notes ]];
      then \builtin set -T; __natives_lent_trace=1; fi;
    elif case $__natives_name in ''|command|builtin|*=*) ((0));; */*) ;; *[!-+.:_[:alnum:]]*) ((0));; esac;
    then __natives_kind=plain;
    elif [[ $BASH_COMMAND == *exec* ]]; then __natives_kind=unknown;
    fi;;
esac
