#pragma once

#include <string>

#include "benchd/v1/access.pb.h"

// The two halves of ProveServer, which access.proto describes.
namespace benchd::remote {

// The key of both proofs, which is all that a server keeps of a secret.
std::string proof_key(const std::string& secret);

v1::ProveServerRequest challenge(const std::string& key);
bool is_challenge_for(const std::string& key, const v1::ProveServerRequest& request);

v1::ProveServerResponse answer(const std::string& key, const v1::ProveServerRequest& request,
                               const std::string& certificate);
bool is_answer_to(const std::string& key, const v1::ProveServerRequest& request,
                  const v1::ProveServerResponse& response);

}  // namespace benchd::remote
