# shellcheck shell=bash
complete -F _longopt benchd
