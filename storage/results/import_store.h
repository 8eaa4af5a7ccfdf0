#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "benchd/v1/result.pb.h"
#include "storage/results/result_store.h"

namespace benchd::storage {

// Results that come from files, and what is needed to tell whose they may be.
class ImportStore {
 public:
  explicit ImportStore(Database& database) : database_(database) {}

  // Stores those whose ids are new, in one transaction, and returns how many they were.
  std::uint32_t add_new(std::vector<v1::Result> results, Arrival arrival,
                        std::uint32_t* once_deleted = nullptr);

  // Every name that the node has had here.
  [[nodiscard]] std::vector<std::string> names_of_node(const std::string& node_id) const;
  // These two give the ids of nodes.
  [[nodiscard]] std::vector<std::string> nodes_with_device(const std::string& device_id) const;
  [[nodiscard]] std::vector<std::string> nodes_with_job(const std::string& job_id) const;

 private:
  [[nodiscard]] std::vector<std::string> texts(const std::string& select,
                                               const std::string& key) const;

  Database& database_;
};

}  // namespace benchd::storage
