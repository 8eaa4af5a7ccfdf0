#compdef benchctl
# Reads commands and flags from --help, and workloads and their parameters from the daemon.

local -a ask commands workloads offers
local command workload help
ask=(timeout 3 ${words[1]/#\~/$HOME})
commands=(${(f)"$($ask --help 2>/dev/null | sed -nE '/^Commands /,/^$/s/^  ([^ ]+) +/\1:/p')"})
offers=(${commands%%:*})
command=${${words[2,CURRENT-1]:*offers}[1]}
help=$($ask $command --help 2>/dev/null)

if [[ ${help%%$'\n'*} == *WORKLOAD* ]]; then
  workloads=($($ask workloads --format csv 2>/dev/null | sed -nE '2,$s/^([A-Za-z0-9_.-]+),.*/\1/p'))
  workload=${${words[2,CURRENT-1]:*workloads}[1]}
  if [[ -n $workload ]]; then
    help=$($ask $command $workload --help 2>/dev/null) workloads=()
  fi
fi

if [[ $words[CURRENT-1] == --format ]]; then
  compadd $(sed -nE '/^  --format FORMAT/{s/--format FORMAT|,| or|\(.*//g;p;}' <<<$help)
elif [[ $PREFIX == -* ]]; then
  offers=(${(f)"$(sed -nE 's/^  (--[A-Za-z0-9_.-]+)( [^ ]+)* +/\1:/p' <<<$help)"})
  _describe flag offers
elif [[ $words[CURRENT-1] == --* && $help == *$'\n'"  $words[CURRENT-1] "[^\ ]* ]]; then
  _files
elif [[ -z $command ]]; then
  _describe command commands
else
  # The usage line's lower-case words are actions, as in "token create NAME | list".
  offers=($workloads $(head -n 1 <<<$help | tr ' |[]' '\n' | tail -n +4 | grep -xE '[a-z]+'))
  compadd -a offers || _files
fi
