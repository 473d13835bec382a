# For a command that names a start-up file. A RETURN trap follows each `source`, which itself stays the builtin.
\builtin trap -p RETURN >|"$__natives_notes";
if [[ ! -s $__natives_notes ]] && ! \builtin declare -F alias; then
  \builtin eval "$__natives_note; $__natives_alias_script";
  \builtin trap -- "$__natives_return_trap" RETURN;
fi
