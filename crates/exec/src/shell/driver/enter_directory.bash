# Sets the `cwd` of one run. `apply_overrides.bash` follows, and reports a refusal.
__natives_refused[0]='';
[[ ! $__natives_directory ]] || \builtin cd -- "$__natives_directory" || __natives_refused=1
