# Takes back the options and the `$__natives_settings` that the host's BASH_ENV has set. It follows `drop_shadows.bash`.
__natives_describe() {
  \builtin eval "\builtin declare -p $__natives_settings"; \builtin shopt -p; \builtin echo "$SHELLOPTS";
};
__natives_text=$(__natives_describe);
\builtin set +aCefkPuvx -B +o pipefail +o posix;
# An older bash passes over those that it lacks.
\builtin shopt -u cdable_vars dotglob execfail failglob globstar inherit_errexit lastpipe nocaseglob nocasematch nullglob xpg_echo;
\builtin eval "\builtin unset -v $__natives_settings";
IFS=$' \t\n';
# Leaving POSIX mode turns this off.
\builtin shopt -s expand_aliases;
# Every script that a command runs would read the file again.
[[ ! ${__natives_has_dropped-} && $__natives_text == "$(__natives_describe)" ]] || \builtin export -n BASH_ENV;
\builtin unset -f __natives_describe
