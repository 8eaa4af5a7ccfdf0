#pragma once

#include <string>
#include <vector>

#include "benchd/v1/check.pb.h"

// The words of `check`, which notifications use as well.
namespace benchd {

using EnvironmentChanges = google::protobuf::RepeatedPtrField<v1::EnvironmentChange>;

std::string list_changes(const EnvironmentChanges& changes);
std::string list_peer_differences(const EnvironmentChanges& differences);

// Of a DeviceVerdict or a SeriesVerdict.
template <typename Judged>
std::string explained_reason(const Judged& judged) {
  std::string text = judged.reason();
  if (!judged.environment_changes().empty()) {
    text += "; changed then: " + list_changes(judged.environment_changes());
  }
  if (!judged.peer_differences().empty()) {
    text += "; it has " + list_peer_differences(judged.peer_differences());
  }
  return text;
}

std::string device_finding(const v1::DeviceVerdict& device);

// One device, or a group of them: then "3 nodes" and "8 devices".
struct FindingRow {
  const v1::DeviceVerdict* first;
  std::string node;
  std::string device;
  std::string model;
  std::string finding;
};

// A group stands where its first device would.
std::vector<FindingRow> finding_rows(const v1::CheckHealthResponse& response, bool in_groups);

}  // namespace benchd
