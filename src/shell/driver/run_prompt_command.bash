# Does what an interactive bash does before each prompt. This one has no history, and must not write over the user's.
__natives_has_prompted[0]=${PROMPT_COMMAND+1};
for __natives_text in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
  # Before `builtin eval`, the assignment would last for one command.
  HISTFILE=/dev/null \eval "$__natives_text";
done;
# That, or an earlier `source ~/.bashrc`, may have brought back an alias such as `cp -i`, whose question gets no answer.
for __natives_name in cp ln mv rm; do
  ! \builtin alias "$__natives_name" ||
    case $(\builtin alias "$__natives_name") in
      *"$__natives_name "*-[iI]*|*"$__natives_name -"[a-z][iI]*) \builtin unalias "$__natives_name";;
    esac;
done
