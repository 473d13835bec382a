# Has the user's shell write its state to the file `$__natives_report`, as the records that `protocol.rs` reads.
# The line that it is given means the same to bash, zsh and fish. Bash fills in SHELL from the user's account.
exec 2>>"$__natives_messages";
export __natives_bash=$BASH;
# From `alias_without_asking.bash`.
export -f alias;
export __natives_print_exports='{
  \builtin printf "\0path=%s\0saving=%s\0definitions=" "$PATH" "$BASH_VERSINFO"; \builtin umask -p;
  \builtin printf "\0variables="; \builtin declare -x;
} >|"$__natives_report"';
# Functions need `extglob` as it was when they were defined. An EXIT trap would end what the session is to use, and the
# other traps would print into the report. `print_state.bash` says why the variables are named.
export __natives_print_all='[[ ${BASH_VERSION-} ]] && {
  \builtin set +eHux -B +o posix; \builtin trap - EXIT DEBUG ERR RETURN; \builtin unset HISTFILE IFS;
  \builtin unset -f alias;
} && {
  \builtin printf "\0path=%s\0saving=%s\0variables=" "$PATH" "$BASH_VERSINFO";
  \builtin eval "\builtin declare -p" "\"\${!"{{A..Z},{a..z},_}"@}\"" 2>/dev/null;
  \builtin printf "\0functions="; \builtin declare -f;
  \builtin printf "\0definitions="; \builtin declare -Fx; \builtin shopt -p extglob; \builtin alias -p; \builtin umask -p;
} >|"$__natives_report"';
__natives_text='builtin type shopt >/dev/null 2>&1 && builtin eval "$__natives_print_all" ||
  "$__natives_bash" -p -c "$__natives_print_exports"';
# A shell that the start-up files `exec` is given no arguments, but it does read its input.
if [[ $__natives_uses_input ]]; then exec "$SHELL" -l -i -c '' <<<"$__natives_text";
else exec "$SHELL" -l -i -c "$__natives_text"; fi
