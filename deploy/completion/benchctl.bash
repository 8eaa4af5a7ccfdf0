# shellcheck shell=bash
# Reads commands and flags from --help, and workloads and their parameters from the daemon.

_benchctl() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local ask=(timeout 3 "${COMP_WORDS[0]/#\~/$HOME}") word commands command='' workloads='' help words
  commands=$("${ask[@]}" --help 2>/dev/null | sed -nE '/^Commands /,/^$/s/^  ([^ ]+).*/\1/p')
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if [[ -z $command ]] && grep -qxF -e "$word" <<<"$commands"; then command=$word; fi
  done
  help=$("${ask[@]}" ${command:+"$command"} --help 2>/dev/null)

  if [[ ${help%%$'\n'*} == *WORKLOAD* ]]; then
    # compgen expands its words, so only plain names are taken from the daemon.
    workloads=$("${ask[@]}" workloads --format csv 2>/dev/null |
      sed -nE '2,$s/^([A-Za-z0-9_.-]+),.*/\1/p' | sort -u)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
      if grep -qxF -e "$word" <<<"$workloads"; then
        help=$("${ask[@]}" "$command" "$word" --help 2>/dev/null) workloads=''
      fi
    done
  fi

  if [[ $previous == --format ]]; then
    words=$(sed -nE '/^  --format FORMAT/{s/--format FORMAT|,| or|\(.*//g;p;}' <<<"$help")
  elif [[ $current == -* ]]; then
    words=$(sed -nE 's/^  (--[A-Za-z0-9_.-]+).*/\1/p' <<<"$help")
  elif [[ $previous == --* ]] && grep -qE -e "^  ${previous//[^A-Za-z0-9_-]/.} [^ ]" <<<"$help"; then
    words=''
  elif [[ -z $command ]]; then
    words=$commands
  else
    # The usage line's lower-case words are actions, as in "token create NAME | list".
    words="$workloads $(head -n 1 <<<"$help" | tr ' |[]' '\n' | tail -n +4 | grep -xE '[a-z]+')"
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _benchctl benchctl
