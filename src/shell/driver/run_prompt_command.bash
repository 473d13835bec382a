# Does what an interactive bash does before each prompt. This one has no history, and must not write over the user's.
__natives_has_prompted[0]=${PROMPT_COMMAND+1};
for __natives_text in ${PROMPT_COMMAND[@]+"${PROMPT_COMMAND[@]}"}; do
  # Before `builtin eval`, the assignment would last for one command.
  HISTFILE=/dev/null \eval "$__natives_text";
done
