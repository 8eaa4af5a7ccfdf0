#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/doctor/doctor.h"
#include "common/error.h"
#include "server/api/service/engine.h"
#include "server/api/service/service.h"
#include "server/base/clock.h"
#include "server/fleet/ask_node.h"
#include "storage/admin/backup.h"
#include "storage/admin/identity.h"

namespace benchd::server {
namespace {

// The daemon reads no sensors, but a worker did during the device's last case.
void examine_last_result(const Service& service, const v1::Device& device, doctor::Report& report) {
  constexpr std::int64_t day_s = 24 * 3600;
  v1::QueryResultsRequest request;
  request.mutable_filter()->set_device(device.id());
  request.mutable_filter()->mutable_since()->set_seconds(timestamp_now().seconds() - day_s);
  request.set_page_size(1);
  const v1::QueryResultsResponse last = service.query_results(request);
  for (const v1::Result& result : last.results()) {
    if (std::ranges::count(result.flags(), "contended") != 0) {
      report.problem("busy",
                     fmt::format("Another process used {} during its last result, {:.8}",
                                 device.name(), result.id()),
                     "Stop the other work, or submit with --wait-idle");
    }
    if (std::ranges::count(result.flags(), "throttled") != 0) {
      report.problem("throttling",
                     fmt::format("{} was throttled during its last result", device.name()),
                     fmt::format("Check its cooling and power; 'benchctl show {:.8}' has the cause",
                                 result.id()));
    }
  }
}

void examine_confinement(const Engine& engine, doctor::Report& report) {
  if (!engine.workers.sandbox.supervisor_options.empty()) {
    report.ok("confinement", "Landlock keeps workers from the daemon's state and keys");
  } else {
    report.note("confinement", "Workers can read the daemon's state and keys",
                engine.config.confine_workers
                    ? "Run Linux 5.19 or later, with landlock in the kernel's lsm= list"
                    : "Remove confine_workers = false from the settings");
  }
}

void examine_identity(const Engine& engine, doctor::Report& report) {
  for (const std::filesystem::path& folder : storage::states_set_aside(engine.config.state_dir)) {
    report.note("identity",
                fmt::format("The state directory was a copy of another node's, which is now in {}",
                            folder.native()),
                "Delete that; or, if this is that very node, stop benchd and make that folder the "
                "state directory");
  }
  const v1::ListTokensResponse listed = engine.keyring.list();
  const auto suspended = std::ranges::count_if(listed.tokens(), [](const v1::Token& token) {
    return token.suspended() && (!token.has_expires_at() || token.expires_at() > timestamp_now());
  });
  if (suspended > 0) {
    report.problem("tokens", fmt::format("Tokens that a restore has suspended: {}", suspended),
                   "'benchctl token list' shows them; 'token resume' or 'token revoke' each");
  }
}

}  // namespace

void Service::create_backup(const Caller& caller, const v1::CreateBackupRequest& request,
                            const Stream<v1::CreateBackupResponse>& stream) const {
  spdlog::info("sending a backup to {}", caller.name);
  storage::write_backup(engine_.storage, !request.without_files(), [&](std::string bytes) {
    v1::CreateBackupResponse chunk;
    chunk.set_data(std::move(bytes));
    if (!stream.send(chunk)) {
      fail(ErrorKind::unavailable, "the backup was broken off");
    }
  });
}

v1::DiagnoseResponse Service::diagnose(const v1::DiagnoseRequest& request) const {
  if (auto reply = ask_named_node<v1::DiagnoseResponse>(engine_.fleet, request)) {
    return *std::move(reply);
  }
  const v1::ListDevicesResponse listed = list_devices({});
  doctor::Report report;
  report.ok("daemon", fmt::format("benchd {} answers, as node {}", engine_.node.version(),
                                  engine_.node.name()));
  const doctor::Host host = doctor::this_host();
  doctor::examine_host(host, report);
  if (engine_.storage.jobs.ids_in_state(v1::JOB_STATE_RUNNING).empty()) {
    doctor::examine_load(host, report);
  }
  for (const v1::Device& device : listed.devices()) {
    if (device.state() == v1::DEVICE_STATE_UNAVAILABLE) {
      report.problem("busy", fmt::format("{}: {}", device.name(), device.unavailable_reason()),
                     "See the kernel's log; the device may need a reset, or the node a reboot");
    }
    examine_last_result(*this, device, report);
  }
  for (const storage::Hold& hold : engine_.storage.holds.all()) {
    report.note("hold", fmt::format("No job starts while {} drains the node", hold.name),
                fmt::format("If that is over, run 'benchctl resume {}'", hold.name));
  }
  for (const v1::UnavailableBackend& backend : listed.unavailable_backends()) {
    report.note("backend", fmt::format("{} is unavailable: {}", backend.name(), backend.reason()),
                "If this node should have it, install what is missing; the daemon notices");
  }
  for (const std::string& complaint : engine_.catalog()->complaints()) {
    report.problem("workload", complaint, "Correct or remove it; the other workloads still run");
  }
  doctor::examine_state_directory(engine_.config.state_dir, engine_.storage.directory.is_on_nfs(),
                                  report);
  doctor::examine_lock_directory(host, engine_.config.lock_dir, report);
  examine_confinement(engine_, report);
  examine_identity(engine_, report);
  return report.response;
}

}  // namespace benchd::server
