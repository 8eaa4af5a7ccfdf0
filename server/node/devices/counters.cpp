#include "server/node/devices/counters.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "server/node/workers/worker_process.h"

namespace benchd::server {
namespace {

constexpr std::string_view counters_memo = "counters/";

v1::HealthCounters faults_in(const v1::HealthCounters& counters) {
  v1::HealthCounters faults;
  if (counters.uncorrected_sram_errors() > 0) {
    faults.set_uncorrected_sram_errors(counters.uncorrected_sram_errors());
  }
  if (counters.uncorrected_dram_errors() > 0) {
    faults.set_uncorrected_dram_errors(counters.uncorrected_dram_errors());
  }
  if (counters.row_remapping_pending()) {
    faults.set_row_remapping_pending(true);
  }
  if (counters.row_remapping_failed()) {
    faults.set_row_remapping_failed(true);
  }
  if (!counters.recovery_action().empty()) {
    faults.set_recovery_action(counters.recovery_action());
  }
  *faults.mutable_xids() = counters.xids();
  return faults;
}

}  // namespace

CounterBoard::CounterBoard(storage::MemoStore& memos) : memos_(memos) {
  timespec uptime{};
  ::clock_gettime(CLOCK_BOOTTIME, &uptime);
  for (const auto& [name, json] : memos_.beginning_with(std::string(counters_memo))) {
    v1::HealthCounters faults;
    parse_json(json, faults);
    if (faults.read_at().seconds() >= std::time(nullptr) - uptime.tv_sec) {
      by_device_[name.substr(counters_memo.size())] = faults;
    }
  }
}

void CounterBoard::note(const std::string& device_id, v1::HealthCounters counters) {
  if (!std::isfinite(counters.memory_temperature_c())) {
    counters.clear_memory_temperature_c();
  }
  const std::scoped_lock lock(mutex_);
  v1::HealthCounters& known = by_device_[device_id];
  for (const auto& [xid, count] : known.xids()) {
    std::uint32_t& now = (*counters.mutable_xids())[xid];
    now = std::max(now, count);
  }
  v1::HealthCounters faults = faults_in(known);
  const std::string stored = reproducible_bytes(faults);
  faults.set_lost(known.lost() && !counters.unreadable_reason().empty());
  faults.MergeFrom(counters);
  known = std::move(faults);
  if (v1::HealthCounters memo = faults_in(known); reproducible_bytes(memo) != stored) {
    memo.mutable_read_at()->set_seconds(std::time(nullptr));
    try {
      memos_.apply({{std::string(counters_memo) + device_id, to_json_line(memo)}});
    } catch (const std::exception& error) {
      spdlog::warn("a fault in the counters may not outlast a restart: {}", error.what());
    }
  }
}

void CounterBoard::add_to(v1::Device& device) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_device_.find(device.id()); found != by_device_.end()) {
    *device.mutable_counters() = found->second;
  }
}

void CounterBoard::refresh(const Catalog& catalog, const WorkerHost& host, Duration silence_limit,
                           const std::stop_token& stop) {
  std::map<const Worker*, std::vector<const NodeDevice*>> by_worker;
  for (const NodeDevice& device : catalog.devices()) {
    // What had no counters when it was probed is not worth a process.
    if (device.device.has_counters()) {
      by_worker[device.accesses.front().worker].push_back(&device);
    }
  }
  for (const auto& [worker, devices] : by_worker) {
    v1::WorkerRequest request;
    request.set_protocol_version(worker_protocol::version);
    for (const NodeDevice* device : devices) {
      *request.add_devices() = *device->accesses.front().view;
      request.mutable_devices()->rbegin()->clear_counters();
    }
    try {
      const WorkerCommand command{.program = worker->program,
                                  .verb = "counters",
                                  .request = request,
                                  .silence_limit = silence_limit};
      const v1::WorkerDescription read = ask_worker(host, command, 1, stop).at(0).description();
      for (int i = 0; i < std::min<int>(read.devices_size(), request.devices_size()); ++i) {
        if (read.devices(i).has_counters()) {
          note(devices[i]->device.id(), read.devices(i).counters());
        }
      }
    } catch (const std::exception& error) {
      spdlog::warn("{} read no counters: {}", worker->program.filename().native(), error.what());
    }
  }
}

}  // namespace benchd::server
