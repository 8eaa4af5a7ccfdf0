#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/admin/storage.h"

// Which runs verdicts rest on, and of which device they are.
namespace benchd::server {

// Tells the runs that may drain a node or raise an alert.
class OfficialRuns {
 public:
  explicit OfficialRuns(const storage::BaselineStore& store) : store_(store) {}

  // Of a run in a suite.
  bool contain(const storage::Run& run);

 private:
  const storage::BaselineStore& store_;
  std::optional<std::vector<std::int64_t>> vouched_;
};

// An NVIDIA GPU's UUID, as opposed to an id that is derived from its node's.
bool is_portable_id(const std::string& device_id);

// Keys that are equal for a device under all the node ids of its machine.
class DeviceIdentities {
 public:
  explicit DeviceIdentities(const storage::ResultStore& results) : results_(results) {}

  // A GPU with a UUID keeps this one when it moves to another machine.
  const std::string& of_device(const storage::Series& series);
  std::string on_its_machine(const storage::Series& series);

 private:
  const storage::ResultStore& results_;
  std::map<std::string, std::string> by_id_;
};

}  // namespace benchd::server
