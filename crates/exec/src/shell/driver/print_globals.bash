# Prints the variables behind a function's locals, and destroys them all on the way.
# Every name gets a global. Each `unset` from a deeper function uncovers the next variable of that name, so the last one
# printed is the global. A read-only local cannot be unset, but unlike a global it can be hidden.
__natives_uncover() {
  # After `set -e`, bash counts its depth from zero again.
  if ((${#FUNCNAME[@]} <= 2 * $1)); then __natives_uncover "$1"; else
    \builtin eval '\builtin set --' '"${!'{{A..Z},{a..z},_}'@}"';
    \builtin declare -g "$@";
    for _ in "${FUNCNAME[@]}"; do
      for __natives_each; do
        if \builtin test -R "$__natives_each"; then \builtin unset -n "$__natives_each";
        elif [[ $__natives_each != FUNCNAME ]]; then
          \builtin unset -v "$__natives_each" || \builtin local "$__natives_each";
        fi;
      done;
      \builtin declare -p;
    done;
  fi;
};
__natives_uncover "${#FUNCNAME[@]}" || ((1))
