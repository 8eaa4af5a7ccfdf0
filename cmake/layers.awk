# usage: awk -f layers.awk layers.txt SOURCE...
# Prints each include that runs against layers.txt, and then fails.

# Sets `folder` to the layer's own folder that holds the path, and returns its rank, or 0.
function rank_of(path,    i) {
  for (i = 1; i <= count; i++) {
    if (match(path, "^" layers[i])) {
      folder = substr(path, 1, RLENGTH)
      return i
    }
  }
  return 0
}

function refuse(why) {
  print FILENAME ":" FNR ": " why
  failed = 1
}

NR == FNR {
  if (NF > 0 && $1 != "#") {
    # A top folder stands only for the files that are directly in it.
    sub(/\*/, "[^/]+", $1)
    layers[++count] = $1 ($1 ~ /\// ? "/" : "/[^/]+$")
  }
  next
}

FNR == 1 {
  rank = rank_of(FILENAME)
  own_folder = folder
  split(FILENAME, own, "/")
  if (rank == 0) refuse("its folder is not in cmake/layers.txt")
}

rank > 0 && /^#include "(client|common|kernels|server|storage|tests)\// {
  split($2, quoted, "\"")
  split(quoted[2], other, "/")
  is_allowed = other[1] == own[1] || other[1] == "common" || own[1] other[1] == "serverstorage"
  other_rank = rank_of(quoted[2])
  if (!is_allowed || other_rank < rank || (other_rank == rank && rank < count && folder != own_folder))
    refuse("it may not include " quoted[2] "; see cmake/layers.txt")
}

END { exit failed }
