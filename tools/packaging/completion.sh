# shellcheck shell=bash
# Bash completion for the three programs. It reads their --help, so it knows
# every command and flag.

_stepscope() {
  local program=$1 current=$2 help word commands
  local -a path=()
  help=$("$program" --help 2>/dev/null)
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do
    commands=$(sed -n '/^SUBCOMMANDS:/,/^$/s/^  \([a-z]\+\) .*/\1/p' <<<"$help")
    if [[ -n $word ]] && grep -qxF -- "$word" <<<"$commands"; then
      path+=("$word")
      help=$("$program" "${path[@]}" --help 2>/dev/null)
    fi
  done
  if [[ $current == -* ]]; then
    commands=$(sed '/^EXAMPLES:/,$d' <<<"$help" | grep -oE -- '--[a-z][a-z-]*' | sort -u)
  fi
  mapfile -t COMPREPLY < <(compgen -W "$commands" -- "$current")
}

complete -o default -F _stepscope stepscope stepscoped stepscope-gui
