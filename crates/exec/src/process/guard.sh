# shellcheck shell=sh
# Kills a tree if the host dies. Each line of input replaces the list of its process groups.
# $1 is the scratch folder, and $2 is empty if `ps` cannot be trusted.
trap '' HUP INT TERM
groups=
while read -r line; do groups=$line; done
for group in $groups; do kill -STOP "-$group"; done
# The groups that have been made since, as by `timeout` or `set -m`.
[ -z "$2" ] || groups="$groups $(ps -A -o pid= -o ppid= -o pgid= | awk -v known="$groups" '
  { parent[$1] = $2; group[$1] = $3 }
  END {
    split(known, list, " ")
    for (i in list) groups[list[i]] = 1
    do {
      grew = 0
      for (pid in parent) if (!(pid in inside) && (group[pid] in groups || parent[pid] in inside)) {
        inside[pid] = groups[group[pid]] = grew = 1
      }
    } while (grew)
    for (id in groups) if (id + 0 > 1) print id
  }')"
for group in $groups; do kill -KILL "-$group"; done
[ -z "$1" ] || rm -rf "$1"
