# The user's `cd` may load what a folder needs, but it may also guess at a folder, as zoxide's does. So the builtin decides
# whether the command succeeds and where it ends, and the user's alias, then their function, is run for what else it does.
__natives_guard_cd() {
  \builtin local text hooks='' count=0 loop='for ([a-z][a-z0-9_]*) in (.*)';
  if \builtin alias cd && text=$(\builtin alias cd) && [[ ${__natives_earlier[1]-} != *"$text"* ]]; then
    \builtin unalias cd;
    \builtin eval "text=${text#*=}";
    \builtin eval "__user_cd_$((++count))() { $text \"\$@\""$'\n}';
    hooks=$(\builtin declare -f -- "${text%% *}");
  fi;
  if \builtin declare -F cd && ! __natives_is_own_function cd && text=$(\builtin declare -f cd) && [[ $text != *__cd_depth* ]];
  then \builtin eval "__user_cd_$((++count))${text#cd}"; hooks+=$text; fi;
  ((count)) || \builtin return 0;
  __natives_has_dropped[0]=1;
  # The variables of their loops may be those of the command's, so they are made local.
  __user_cd_locals=(__cd_unused);
  while [[ $hooks =~ $loop ]]; do __user_cd_locals+=("${BASH_REMATCH[1]}") hooks=${BASH_REMATCH[2]}; done;
  \builtin unset -f cd;
  # shellcheck disable=SC2164,SC2317 # Commands call it, and get the status.
  function cd {
    \builtin local __cd_depth=$((${__cd_depth-0} + 1)) __cd_from="${PWD-}" __cd_to __cd_flags="$-";
    # The user's own code has called `cd`.
    if ((__cd_depth > 1)); then
      if \builtin declare -F "__user_cd_$__cd_depth" >/dev/null; then "__user_cd_$__cd_depth" "$@"; else \builtin cd "$@"; fi;
      \builtin return;
    fi;
    \builtin cd "$@" || \builtin return;
    __cd_to=$PWD;
    \builtin cd -- "$__cd_from" 2>/dev/null || ((1));
    [[ $# == 1 && $1 != -* && $1 -ef $__cd_to ]] || \builtin set -- "$__cd_to";
    \builtin set +u;
    \builtin local "${__user_cd_locals[@]:-__cd_unused}";
    # What it prints must not become a part of `$(cd dir && pwd)`, or of a file.
    if ((BASH_SUBSHELL)); then __user_cd_1 "$@" >/dev/null; else __user_cd_1 "$@" >&2; fi </dev/null || ((1));
    [[ $__cd_flags != *u* ]] || \builtin set -u;
    \builtin cd -- "$__cd_to" && OLDPWD=$__cd_from;
  };
}
