#pragma once

#include <optional>
#include <vector>

#include "server/analysis/compare/reply.h"

namespace benchd::server {

struct SamplePair {
  const RunSample* before;
  const RunSample* after;
  double log_ratio = after->log_speed - before->log_speed;
  std::optional<bool> significant;  // nothing if that cannot be told
};

// The two sides of a comparison, matched up.
struct Pairing {
  // Each side is a single device, and the one stands for the other.
  bool crosses_devices = false;
  std::vector<SamplePair> pairs;
  std::vector<const RunSample*> only_before;
  std::vector<const RunSample*> only_after;

  [[nodiscard]] DeviceKey place_of(const storage::Series& series) const {
    return crosses_devices ? DeviceKey() : key_of_device(series);
  }
};

bool may_share_runs(const SamplePair& pair);

// `failing_loss` is a share of the speed before. The histories also hold the runs that have no
// figure.
v1::Gate judge_gate(double failing_loss, const Pairing& pairing,
                    const std::vector<storage::History>& before,
                    const std::vector<storage::History>& after, CompareReply& reply);

}  // namespace benchd::server
