#!/usr/bin/env bash
# Completion for heddle in bash, and in zsh after bashcompinit. All it knows it reads from --help.

_heddle() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=("$1") word help choices
  COMPREPLY=()
  help=$("$1" --help)
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $word == -- ]] && return
    if [[ $help == *Subcommands:*$'\n'"  $word "* ]]; then
      command+=("$word")
      help=$("${command[@]}" --help)
    fi
  done

  if [[ $previous == --chip ]]; then
    choices=$("$1" chips | awk 'NR > 1 { print $1 }')
  elif [[ $current == -* ]]; then
    choices=$(awk '/^  -/ { gsub(",", " ", $1); print $1 }' <<<"$help")
  elif [[ $previous == -* ]]; then
    choices=$(awk -v name="$previous" '$1 == name && gsub(/\|/, " ", $2) { print $2 }' <<<"$help")
  else
    choices=$(awk 'listed && /^  [a-z]/ { print $1 } /^Subcommands:/ { listed = 1 }' <<<"$help")
  fi
  while read -r word; do COMPREPLY+=("$word"); done < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _heddle heddle
