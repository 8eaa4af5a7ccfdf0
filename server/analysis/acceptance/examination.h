#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/analysis/acceptance/acceptance.h"

namespace benchd::server {

// One check, which is not tested until it is given another outcome.
class Examination {
 public:
  // Without a device it is of the node.
  Examination(v1::NodeAcceptance& acceptance, const std::string& name,
              const v1::Device* device = nullptr);

  void rest_on(const v1::Result& result, const std::string& more_flags = "");
  void hold_to(double value, double limit, const std::string& unit, const std::string& source);

  void pass(const std::string& finding);
  void fail(const std::string& finding, const std::string& remedy);
  void leave_untested(const std::string& reason);
  // Gives the outcome that follows if the result is null or not valid, and then returns false.
  bool has_valid(const v1::Result* result);

 private:
  v1::AcceptanceCheck& check_;
};

// One device's part in the test.
struct Candidate {
  const v1::Device& device;
  // In the order in which they ran.
  std::vector<const v1::Result*> results;

  [[nodiscard]] bool is_gpu() const { return device.kind() == v1::DEVICE_KIND_GPU; }
  // The first of that entry of the suite, whose name may begin with "cpu-" or "gpu-". Or null.
  [[nodiscard]] const v1::Result* result_of(const std::string& entry) const;
  // Their first reading and their last; empty where there is none.
  [[nodiscard]] const v1::HealthCounters& counters_before() const;
  [[nodiscard]] const v1::HealthCounters& counters_after() const;
};

// Empty, or 0, if it is absent.
template <typename Value>
Value value_in(const google::protobuf::Map<std::string, Value>& values, const std::string& key) {
  return values.contains(key) ? values.at(key) : Value{};
}

// If so, a counter that it lacks does not exist.
inline bool was_read(const v1::HealthCounters& counters) {
  return counters.has_read_at() && counters.unreadable_reason().empty();
}

bool has_flag(const v1::Result& result, const std::string& flag);

// Each is in the file of its name.
void examine_inventory(v1::NodeAcceptance& acceptance, std::span<const Candidate> all);
void examine_speeds(v1::NodeAcceptance& acceptance, const Candidate& candidate,
                    const FindPeers& find_peers);
void examine_counters(v1::NodeAcceptance& acceptance, const Candidate& candidate,
                      std::span<const Candidate> all);

}  // namespace benchd::server
