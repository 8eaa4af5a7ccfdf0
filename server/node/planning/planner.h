#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "server/node/devices/catalog.h"
#include "storage/jobs/job_store.h"

namespace benchd::server {

struct DevicePlan {
  const NodeDevice* device;
  // One repetition.
  std::vector<storage::JobCase> cases;
  // Which of the submission's specs it comes from.
  std::size_t entry = 0;
};

// An entry of a suite that has a minimum for a device, and cannot run there.
struct Absence {
  v1::DeviceRef device;
  std::string reason;
  std::size_t entry = 0;
};

struct Plan {
  std::vector<DevicePlan> jobs;
  std::vector<std::string> notes;
  std::vector<Absence> absences;
};

// All that planning needs of the outside world.
struct PlanningContext {
  const Catalog& catalog;
  std::uint32_t cases_per_job;
  // The reason, by device id, for each device that cannot take a job at present.
  std::map<std::string, std::string> unavailable_devices;
  std::function<bool(const std::string& hash)> has_input;
  // Runs the worker's `plan`.
  std::function<std::vector<v1::WorkerEvent>(const Worker&, v1::WorkerRequest)> ask;
  // In words, whether or not a worker reaches them.
  std::vector<std::string> gpus_on_bus;
  // No other node gets the submission.
  bool is_alone = false;
};

// Works out the jobs and cases of a submission. Throws Error if it cannot be accepted.
Plan plan_submission(const PlanningContext& context, const v1::JobSpec& spec);
// The same for an entry of a suite, on these devices. Whatever they cannot do is a note, even if
// that leaves no job.
Plan plan_entry(const PlanningContext& context, const v1::JobSpec& spec,
                const std::vector<const NodeDevice*>& devices);

// Throws Error if there are too many, or one has no key or is too long.
void check_tags(const google::protobuf::Map<std::string, std::string>& tags);

std::uint32_t repetitions(const v1::JobSpec& spec);

}  // namespace benchd::server
