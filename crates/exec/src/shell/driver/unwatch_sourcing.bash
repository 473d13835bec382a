# Takes back `watch_sourcing.bash`, but not what the command has put in its place.
{
  \builtin trap -p RETURN >|"$__natives_notes";
  \builtin read -r -d '' __natives_text <"$__natives_notes";
  [[ $__natives_text != *__natives_* ]] || \builtin trap - RETURN;
  [[ $(\builtin declare -f alias) != *' asks='* ]] || \builtin unset -f alias;
} || ((1))
