#!/usr/bin/env bash
# usage: generate.sh PROGRAM
# Prints the manual page of benchd or benchctl, made from the program's own --help.
set -euo pipefail

program=$1
name=$(basename "$program")

# The indented "TERM  TEXT" lines under one heading of the help, as a list.
list_under() {
  sed -n "/^$1:\{0,1\}\$/,/^\$/p" |
    sed -nE -e 's/\\/\\e/g; s/-/\\-/g' -e 't escaped' -e ':escaped' \
      -e 's/^  ([^ ]+( [^ ]+)*)  +(.*)/.TP\n\\fB\1\\fR\n\\\&\3/p; t' \
      -e 's/^  ([^ ].*)/.TP\n\\fB\1\\fR/p; t' \
      -e 's/^   +(.*)/\\\&\1/p'
}

print_commands() {
  local command help
  echo .SH COMMANDS
  for command in $("$program" --help | sed -nE '/^Commands /,/^$/s/^  ([^ ]+).*/\1/p'); do
    help=$("$program" "$command" --help)
    sed -nE 's/-/\\-/g; 1s/^Usage: (.*)/.SS "\1"/p; 3p' <<<"$help"
    list_under Flags <<<"$help"
  done
}

options() {
  echo .SH OPTIONS
  if [[ $name == benchd ]]; then
    # Later versions of CLI11 keep a column for short options.
    "$program" --help | sed -E 's/^OPTIONS:/Options:/; s/^  (-., | {3}) +--/  \1--/; s/^ {5}--/  --/; s/ +$//' |
      list_under Options
  else
    "$program" --help | list_under 'Global flags'
    print_commands
  fi
}

page=$(dirname "$0")/$name.roff
sed "s/@VERSION@/$("$program" --version)/; /^@OPTIONS@\$/,\$d" "$page"
options
sed '1,/^@OPTIONS@$/d' "$page"
