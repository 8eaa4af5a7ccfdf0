#include "server/node/devices/sharing.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <string>

#include "common/model/worker_protocol.h"
#include "common/text/words.h"
#include "server/node/devices/merge.h"

namespace benchd::server {
namespace {

bool borrows_devices(const Worker& worker) {
  const auto& devices = worker.description.devices();
  return devices.size() == 1 && devices[0].locator() == worker_protocol::shared_devices;
}

void lend_devices(const std::vector<const Worker*>& owners, v1::WorkerDescription& borrower) {
  const v1::DeviceKind kind = borrower.devices(0).kind();
  borrower.clear_devices();
  const auto lender = std::ranges::find_if(owners, [&](const Worker* owner) {
    return owner->description.backend() == borrower.backend();
  });
  if (lender == owners.end()) {
    borrower.set_unavailable_reason(
        fmt::format("benchd-worker-{} is not installed", borrower.backend()));
    return;
  }
  for (const v1::WorkerDevice& device : (*lender)->description.devices()) {
    if (kind == v1::DEVICE_KIND_UNSPECIFIED || kind == device.kind()) {
      v1::DeviceBackend& backend = *(*borrower.add_devices() = device).mutable_backend();
      backend.set_name(borrower.backend());
      // Only OpenCL's runtime belongs to the system; the others are built into the lender.
      if (backend.platform().empty()) {
        backend.clear_runtime_version();
      }
    }
  }
  if ((*lender)->description.devices().empty()) {
    borrower.set_unavailable_reason(unavailable_reason(**lender));
  } else if (borrower.devices().empty()) {
    borrower.set_unavailable_reason(fmt::format("{} reaches no {}", borrower.backend(),
                                                kind == v1::DEVICE_KIND_CPU ? "CPU" : "GPU"));
  }
}

void drop_namesakes(const std::map<std::string, std::uint32_t>& problem_versions, Worker& worker) {
  auto& offers = *worker.description.mutable_workloads();
  for (auto offer = offers.begin(); offer != offers.end();) {
    const auto known = problem_versions.find(offer->name());
    if (known == problem_versions.end() || known->second == offer->problem_version()) {
      ++offer;
      continue;
    }
    worker.complaints.push_back(
        fmt::format("the workload '{}' of {} is left out, since another has that name",
                    offer->name(), valid_utf8(worker.program.filename().native())));
    offer = offers.erase(offer);
  }
}

}  // namespace

void share_devices(std::vector<Worker>& workers) {
  std::vector<const Worker*> owners;
  std::map<std::string, std::uint32_t> problem_versions;
  const auto claim_names = [&](const Worker& worker) {
    for (const v1::Workload& offer : worker.description.workloads()) {
      problem_versions.try_emplace(offer.name(), offer.problem_version());
    }
  };
  for (const Worker& worker : workers) {
    if (!borrows_devices(worker)) {
      owners.push_back(&worker);
      claim_names(worker);
    }
  }
  for (Worker& worker : workers) {
    if (borrows_devices(worker)) {
      lend_devices(owners, worker.description);
      drop_namesakes(problem_versions, worker);
      claim_names(worker);
    }
  }
}

}  // namespace benchd::server
