#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "benchd/v1/access.pb.h"

namespace benchd::remote {

// One word that needs no quoting in a shell.
std::string encode_invite(const v1::Invite& invite);
// Ignores the spaces and line breaks that a paste adds. Errors never quote the text.
v1::Invite decode_invite(std::string_view text);

// Asks the invite's server for a token, to be named after `name`. Throws as Peer::call does.
v1::RedeemInviteResponse redeem_invite(const v1::Invite& invite, const std::string& name,
                                       const std::vector<std::string>& replaced_token_proofs = {});

}  // namespace benchd::remote
