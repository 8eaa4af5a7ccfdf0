#pragma once

#include <string>
#include <vector>

#include "server/access/keyring.h"
#include "storage/fleet/fleet_store.h"

namespace benchd::server {

struct Newcomer {
  storage::StoredNode stored;
  // The ids that its machine had before it was reinstalled.
  std::vector<std::string> replaced;
};

// Trades the invite for a token and finds out whose it is. Throws if that is the hub itself, or
// could be a copy of a node that the fleet has already, or has the address of another.
Newcomer accept_invite(const std::string& text, const v1::Node& hub,
                       const storage::FleetStore& store, Keyring& own_keys,
                       const std::stop_token& stop);

}  // namespace benchd::server
