#pragma once

#include <string>

#include "benchd/v1/job.pb.h"
#include "storage/db/database.h"

// Brings what release 0.1 wrote up to date, whether it lies in the database, comes in an export or
// is sent by a node.
namespace benchd::storage {

// The id of a GPU that has this UUID. Only NVIDIA's are unique beyond their machine: Intel's and
// Mesa's are made of the model and the PCI address. Any other id is returned as it is.
std::string fleet_wide_id(const std::string& uuid, const std::string& model,
                          const std::string& node_id);
// For a result whose series_key was made from such a UUID, so that its series goes on.
std::string fleet_wide_series_key(const std::string& series_key, const std::string& node_id);

// These leave a newer record as it is.
void upgrade(v1::Device& device);
void upgrade(v1::Job& job);
void upgrade(Connection& connection, v1::Result& result);

// Upgrades and indexes whatever a migration has left unindexed, inside its transaction.
void finish_migration(Connection& connection);

}  // namespace benchd::storage
