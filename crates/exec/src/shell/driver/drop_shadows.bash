# Removes the aliases and functions that stand in for a keyword, a builtin or a program. `guard_cd.bash` has seen to `cd`.
# In a session that has run commands, it spares theirs: those in `$__natives_earlier`, and those that `$__natives_typed` defines.
# shellcheck disable=SC2139,SC2317 # Aliases are made from values, and `eval` calls a function.

__natives_is_own_function() {
  [[ " ${__natives_defined-} " == *" $1 "* ]] ||
    [[ " ${__user_functions-} " != *" $1 "* && ${__natives_earlier[2]-} == *" $1"$'\n'* ]];
};
# Says whether `$1`, defined as `$2`, has to go.
__natives_is_shadow() {
  \builtin local changes_shell='(^|[[:space:];&|(])(eval|export|source|\\?\.)[[:space:]]';
  case $1 in
    # These work only from inside the shell.
    cd|pushd|popd|asdf|conda|fnm|mamba|micromamba|mise|ml|module|nvm|spack|goenv|jenv|nodenv|plenv|pyenv|rbenv|rvm)
      \builtin return 1;;
    '!'|'[['|']]'|'{'|'}'|case|coproc|do|done|elif|else|'esac'|fi|for|function|if|in|select|then|time|until|while)
      \builtin return 0;;
    command_not_found_handle) \builtin return 0;;
  esac;
  ! \builtin enable -- "$1" || \builtin return 0;
  PATH=$PATH:$system \builtin type -P -- "$1" || \builtin return 1;
  # So does a wrapper that changes the shell for a program that only the user has.
  [[ ${2-$(\builtin declare -f -- "$1")} =~ $changes_shell && ${HOME-} ]] || \builtin return 0;
  [[ $(PATH=$system:$PATH \builtin type -P -- "$1") != "${HOME%/}"/* ]];
};
# Writes the dropped aliases into `$value`, as bash would have expanded them, up to the first quote.
__natives_write_in_dropped() {
  \builtin local rest="$value" word index command='^([[:space:];&|(]*)([^[:space:];&|()]+)([^;&|"'\''\\]*)(.*)$';
  value='';
  while [[ $rest =~ $command ]]; do
    word=${BASH_REMATCH[2]} rest=${BASH_REMATCH[4]};
    if [[ " ${dropped[*]} " == *" $word "* ]]; then
      for index in "${!dropped[@]}"; do
        [[ ${dropped[index]} != "$word" ]] || { word=${meanings[index]}; \builtin break; };
      done;
    fi;
    value+=${BASH_REMATCH[1]}$word${BASH_REMATCH[3]};
    [[ $rest == [\;\&\|]* && ${BASH_REMATCH[2]} != *[\"\'\\]* ]] || \builtin break;
  done;
  value+=$rest;
};
# Sorts the aliases into `own`, `kept` and `dropped`, and leaves none defined.
__natives_take_aliases() {
  \builtin local entry name value earlier;
  \builtin local -a all;
  entry=$(\builtin alias -p);
  \builtin unalias -a;
  # Bash lists aliases as commands. While they run, this collects them.
  function alias { all+=("${!#}"); };
  \builtin eval "${__natives_earlier[1]-}";
  \builtin printf -v earlier '\n%s\n' "${all[@]}";
  all=();
  \builtin eval "$entry";
  \builtin unset -f alias;
  for entry in "${all[@]}"; do
    name=${entry%%=*} value=${entry#*=};
    if [[ $earlier == *$'\n'"$entry"$'\n'* || ${__natives_typed-} == *"alias "*"$name="*"$value"* ]]; then own+=("$entry");
    # An alias that runs its own name is for a program that may be installed later.
    elif __natives_is_shadow "$name" "$value" || { [[ $value == "$name "* ]] && ! \builtin type -- "$name"; }; then
      dropped+=("$name") meanings+=("$value") __natives_has_dropped[0]=1;
    elif [[ $name == python || $name == pip ]]; then
      # These stand in only until a virtualenv brings the program.
      \builtin eval "$name() { if \builtin type -P $name >/dev/null; then \builtin command $name \"\$@\"; else $value \"\$@\"; fi; }";
    else kept+=("$entry"); fi;
  done;
};
# A dropped function goes on as `__user_<name>` for the user's other functions, whose `rm` may mean a trash can.
__natives_rename_functions() {
  \builtin local name text index unseen asks='(cp|ln|mv|rm)( [^;]*)? (-[A-Za-z]*[iI]|--interactive)';
  \builtin local -a names bodies users;
  \builtin local IFS=$'\n';
  # shellcheck disable=SC2046 # Each line ends in a function's name.
  \builtin set -- $(\builtin declare -F);
  \builtin set -- "${@##* }";
  if [[ ${__natives_earlier[0]-} ]]; then
    for name; do __natives_is_own_function "$name" || users+=("$name"); done;
    \builtin set -- "${users[@]}";
  else \builtin printf -v __user_functions ' %s' "${@/#__natives_*}"; fi;
  users=("$@") unseen="$IFS$*$IFS";
  # shellcheck disable=SC2068 # Those of completions and our own start with `_`, and become no word.
  \builtin set -- ${@/#_*};
  (($#)) || \builtin return 0;
  # There may be thousands, so one command looks them all up.
  for name in $(PATH=$PATH:$system \builtin type -P -- "$@"; \builtin enable -a) command_not_found_handle; do
    name=${name##*[/ ]};
    # The `declare -F` of bash 4.4 does not find `[`.
    { [[ $unseen == *"$IFS$name$IFS"* ]] && __natives_is_shadow "$name"; } || \builtin continue;
    unseen=${unseen/"$IFS$name$IFS"/$IFS};
    text=$(\builtin declare -f -- "$name");
    \builtin unset -f -- "$name";
    __natives_has_dropped[0]=1;
    case $name in *[!-.[:alnum:]]*|time) \builtin continue;; cp|ln|mv|rm) [[ ! $text =~ $asks ]] || \builtin continue;; esac;
    names+=("$name") bodies+=("${text#*"$name"}");
  done;
  [[ ${names-} ]] || \builtin return 0;
  # Reading the functions again under an alias changes the name only where it is a command.
  text=$(\builtin declare -f -- "${users[@]}");
  for name in "${names[@]}"; do \builtin alias -- "$name=__user_$name"; done;
  \builtin eval "$text";
  for index in "${!names[@]}"; do
    name=${names[index]};
    \builtin unalias -- "$name";
    \builtin eval "__user_$name${bodies[index]}";
    \builtin export -f "__user_$name";
    \builtin alias -- "$name=__user_$name";
    dropped+=("$name") meanings+=("__user_$name");
  done;
  \builtin unalias -a;
};
__natives_drop_shadows() {
  \builtin local entry value IFS system=/usr/bin:/bin:/usr/sbin:/sbin;
  \builtin local -a own kept dropped meanings;
  IFS=$' \t\n';
  __natives_take_aliases;
  __natives_rename_functions;
  for entry in "${kept[@]}"; do
    value=${entry#*=};
    [[ ! ${dropped-} ]] || __natives_write_in_dropped;
    \builtin alias -- "${entry%%=*}=$value";
  done;
  [[ ! ${own-} ]] || \builtin alias -- "${own[@]}";
};
# No name may be taken for a pattern, and a function may have been written with `extglob`.
__natives_text="\builtin set +f -${-//[!aefu]/}h";
\builtin shopt -q extglob || __natives_text+='; \builtin shopt -u extglob';
\builtin shopt -s extglob;
\builtin set -f +aeu;
\builtin unset -f declare;
__natives_guard_cd;
__natives_drop_shadows;
\builtin eval "$__natives_text";
\builtin unset -f __natives_is_shadow __natives_write_in_dropped __natives_take_aliases __natives_rename_functions;
\builtin unset -f __natives_drop_shadows __natives_guard_cd __natives_is_own_function
