# Has the user's shell write its state to the file `$__natives_report`, as the records that `protocol.rs` reads.
# The line that it is given means the same to bash, zsh and fish. Bash fills in SHELL from the user's account.
exec 2>>"$__natives_messages";
export __natives_bash=$BASH;
export __natives_print_exports='{
  \builtin printf "\0saving=%s\0variables=" "$BASH_VERSINFO"; \builtin declare -x;
} >|"$__natives_report"';
# Functions need `extglob` as it was when they were defined. An EXIT trap would end what the session is to use.
export __natives_print_all='[[ ${BASH_VERSION-} ]] && {
  \builtin set +ex +o posix; \builtin trap - EXIT; \builtin unset HISTFILE; \builtin eval "$__natives_print_exports";
  \builtin declare -p PROMPT_COMMAND 2>/dev/null;
  \builtin printf "\0functions="; \builtin declare -f;
  \builtin printf "\0definitions="; \builtin declare -Fx; \builtin shopt -p extglob; \builtin alias -p; ((1));
} >>"$__natives_report"';
__natives_text='type shopt >/dev/null 2>&1 && eval "$__natives_print_all" || "$__natives_bash" -p -c "$__natives_print_exports"';
# A shell that the start-up files `exec` is given no arguments, but it does read its input.
if [[ $__natives_uses_input ]]; then exec "$SHELL" -l -i -c '' <<<"$__natives_text";
else exec "$SHELL" -l -i -c "$__natives_text"; fi
