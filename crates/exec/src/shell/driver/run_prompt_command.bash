# Does what an interactive bash does before each prompt. This one has no history, and must not write over the user's.
__natives_has_prompted[0]=${PROMPT_COMMAND+1};
if [[ $__natives_has_prompted ]]; then
  \builtin eval "$__natives_note";
  for __natives_text in "${PROMPT_COMMAND[@]}"; do
    # Before `builtin eval`, the assignment would last for one command.
    HISTFILE=/dev/null \eval "$__natives_text";
  done;
  \builtin eval "$__natives_note; $__natives_undo";
fi;
# A script may have sourced the start-up files unseen, and the question of a `cp -i` gets no answer.
for __natives_name in cp ln mv rm; do
  ! \builtin alias "$__natives_name" ||
    case $(\builtin alias "$__natives_name") in
      *"$__natives_name "*-[iI]*|*"$__natives_name -"?[iI]*|*"$__natives_name -"??[iI]*) \builtin unalias "$__natives_name";;
    esac;
done
