#pragma once

#include <optional>
#include <span>

#include "benchd/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/base/config.h"
#include "storage/admin/storage.h"

// What a submission may do, given who sends it.
namespace benchd::server {

// Throws if it passes a limit that binds the caller. `soak_s` is how long its job soaks in all.
void check_within_limits(const Caller& caller, const Limits& limits, const v1::JobSpec& spec,
                         double soak_s);
// The least that a job of this spec soaks, and how long these cases do.
double soak_seconds(const v1::JobSpec& spec);
double soak_seconds(const std::vector<storage::JobCase>& cases);

// Whether a token speaks for the caller, as a hub's does.
bool is_forwarded(const Caller& caller);

// Tells whether the jobs of one request may move the verdicts that this daemon gives.
class OfficialJobs {
 public:
  OfficialJobs(const Config& config, const storage::Storage& storage,
               std::span<const v1::Workload> workloads, const Caller& caller,
               const v1::SubmitJobsRequest& request);

  [[nodiscard]] bool contain(const v1::Job& job) const;

 private:
  const storage::Storage& storage_;
  bool is_by_admin_;
  // Absent for a single job that names its suite itself, as those of `check --confirm` do.
  std::optional<bool> is_official_suite_;
};

}  // namespace benchd::server
