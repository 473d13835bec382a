# Prints the state as the records that `protocol.rs` reads.
[[ ! ${__natives_lent_trace-} ]] || { \builtin set +T; __natives_lent_trace=''; };
# Looking behind a function's locals destroys them, which only a stopped bash can afford.
if [[ ${FUNCNAME-} && ${BASHPID-} == "$$" && -s $__natives_request ]]; then (\builtin eval "$__natives_save"); else
  # Each line is a write of its own, so options are taken from variables.
  \builtin printf '\0saving=%s\0shopt=%s\0set=%s\0cwd=' "${BASH_VERSINFO[0]}" "${BASHOPTS-}" "$SHELLOPTS";
  \builtin pwd "$__natives_pwd_flag";
  \builtin eval "$__natives_print_state";
  \builtin printf '\0saved=\0';
fi || ((1))
