# Bash writes an alias into each function that is defined after it, where it cannot be taken out again. A `cp -i` there
# would get no answer, copy nothing and succeed. So a file's alias that only makes a command ask is defined as that command.
function alias {
  \builtin local word asks='^(cp|ln|mv|rm)=(command |[^ ]*/|\\|g)?(cp|ln|mv|rm)( .*)? (-[A-Za-z]*[iI]|--interactive)';
  for word; do
    \builtin shift;
    [[ ! ${BASH_SOURCE[1]-} || ! $word =~ $asks ]] || word=${word%%=*}=${word%%=*};
    \builtin set -- "$@" "$word";
  done;
  \builtin alias "$@";
};
