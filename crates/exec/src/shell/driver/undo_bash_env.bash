# Takes back the options and the `$__natives_settings` that the host's BASH_ENV has set. It follows `drop_shadows.bash`.
__natives_describe() {
  \builtin eval "\builtin declare -p $__natives_settings"; \builtin shopt -p; \builtin echo "$SHELLOPTS";
};
__natives_text=$(__natives_describe);
\builtin set +aCefkPuvx -B +o pipefail +o posix;
# An older bash passes over those that it lacks.
\builtin eval "\builtin shopt -u $__natives_shopt_options; \builtin unset -v $__natives_settings";
IFS=$' \t\n';
# This one has to be on, and leaving POSIX mode turns it off too.
\builtin shopt -s expand_aliases;
# Every script that a command runs would read the file again.
[[ ! ${__natives_has_dropped-} && $__natives_text == "$(__natives_describe)" ]] || \builtin export -n BASH_ENV;
\builtin unset -f __natives_describe
