# All of the state but the directory and the options. A shell that runs one command is given no such script.
{
  \builtin printf '\0functions='; \builtin declare -f;
  \builtin printf '\0definitions='; \builtin declare -Frtx; \builtin alias -p; \builtin trap -p;
  \builtin umask -p;
  # Bash 3.2 has no BASHOPTS.
  [[ ${BASHOPTS-} ]] || \builtin shopt -p;
  [[ ${FUNCNAME-} ]] || { \builtin printf '\0arguments='; (($# == 0)) || \builtin printf '%q ' "$@"; };
  \builtin printf '\0variables=';
  if [[ ${BASH_VERSINFO[0]} == 3 ]]; then
    # Without names, it prints no attributes, and goes on to the bodies of the functions.
    \builtin eval '\builtin declare -p' '"${!'{{A..Z},{a..z},_}'@}"';
  else
    \builtin declare -p;
    [[ ! ${FUNCNAME-} ]] || \builtin eval "$__natives_print_globals";
  fi;
} || ((1))
