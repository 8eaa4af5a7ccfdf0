#compdef benchd
_gnu_generic
