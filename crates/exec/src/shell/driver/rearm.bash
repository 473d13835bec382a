# Sets our traps again after a command that may have changed them. The user's EXIT trap goes behind ours.
{
  __natives_must_rearm='';
  \builtin trap -- "$__natives_abandon_trap" TRAP;
  \builtin trap - VTALRM;
  # Some versions would run these for a stopped program, ahead of the trap that abandons the command.
  __natives_has_early_trap='';
  if \builtin trap -p ERR CHLD >|"$__natives_notes" && [[ -s $__natives_notes ]]; then __natives_has_early_trap=1; fi;
  # A file, because a substitution would fork, and sees no traps in bash 3.2.
  if \builtin trap -p EXIT >|"$__natives_notes"; then
    \builtin read -r -d '' __natives_text <"$__natives_notes";
    __natives_text=${__natives_text#trap -- }; __natives_text=${__natives_text#-};
    \builtin eval "__natives_text=${__natives_text% EXIT*}";
    __natives_text=${__natives_text#"$__natives_exit_trap"$'\n'};
    [[ $__natives_text != "$__natives_exit_trap" ]] || __natives_text='';
    # A command may have built its trap around the one that it found.
    __natives_user_exit=${__natives_text//"$__natives_exit_trap"/:};
    __natives_text=$__natives_exit_trap;
    [[ ! $__natives_user_exit ]] || __natives_text+=$'\n'$__natives_user_exit;
    \builtin trap -- "$__natives_text" EXIT;
  fi;
} || ((1))
