#include "kernels/harness/sensors/nvidia_counters.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "common/os/file_descriptor.h"

namespace benchd::sensors {
namespace {

using Health = v1::HealthCounters;

constexpr std::array application_xids{13U, 31U, 43U, 45U, 68U, 109U};

void read_memory_errors(const Nvml& nvml, Nvml::Handle gpu, Health& counters) {
  const auto read = [&](auto setter, int kind, int place) {
    if (const auto count = nvml.query<std::uint64_t>("nvmlDeviceGetMemoryErrorCounter", gpu, kind,
                                                     nvml::since_driver_load, place)) {
      (counters.*setter)(*count);
    }
  };
  read(&Health::set_corrected_sram_errors, nvml::corrected_errors, nvml::in_sram);
  read(&Health::set_uncorrected_sram_errors, nvml::uncorrected_errors, nvml::in_sram);
  read(&Health::set_corrected_dram_errors, nvml::corrected_errors, nvml::in_dram);
  read(&Health::set_uncorrected_dram_errors, nvml::uncorrected_errors, nvml::in_dram);

  unsigned corrected = 0;
  unsigned uncorrected = 0;
  unsigned pending = 0;
  unsigned failed = 0;
  if (nvml.call("nvmlDeviceGetRemappedRows", gpu, &corrected, &uncorrected, &pending, &failed)) {
    counters.set_remapped_rows(corrected + uncorrected);
    counters.set_row_remapping_pending(pending != 0);
    counters.set_row_remapping_failed(failed != 0);
  } else if (nvml.call("nvmlDeviceGetRetiredPagesPendingStatus", gpu, &pending)) {
    // Before Ampere, GPUs retire whole pages instead.
    counters.set_row_remapping_pending(pending != 0);
  }
}

void read_nvlinks(const Nvml& nvml, Nvml::Handle gpu, Health& counters) {
  constexpr std::uint64_t most_links = 18;
  const std::uint64_t count = nvml.field(gpu, nvml::nvlink_count_field).value_or(most_links);
  for (unsigned link = 0; link < count; ++link) {
    const auto state = nvml.query<int>("nvmlDeviceGetNvLinkState", gpu, link);
    if (!state) {
      continue;
    }
    counters.set_nvlinks(counters.nvlinks() + 1);
    counters.set_nvlinks_up(counters.nvlinks_up() + (*state != 0 ? 1 : 0));
    for (const unsigned id : nvml::nvlink_error_fields) {
      if (const auto errors = nvml.field(gpu, id, link)) {
        counters.set_nvlink_errors(counters.nvlink_errors() + *errors);
      }
    }
  }
}

std::string recovery_in_words(std::uint64_t action) {
  constexpr auto known = std::to_array<const char*>(
      {"", "a reset", "a reboot", "an end to traffic between GPUs", "a reset once it is idle"});
  return action < known.size() ? known.at(action) : fmt::format("recovery action {}", action);
}

// Nothing if it cannot be read. Each read of /dev/kmsg gives one record.
std::optional<std::string> read_kernel_log(const std::filesystem::path& file) {
  const FileDescriptor log(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::string text;
  std::array<char, 8192> record{};
  while (log) {
    if (const ssize_t size = ::read(log.get(), record.data(), record.size()); size > 0) {
      text.append(record.data(), static_cast<std::size_t>(size));
    } else if (size == 0 || errno != EPIPE) {
      break;
    }
  }
  // Some containers have an empty file there.
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace

void read_nvml_counters(const Nvml& nvml, Nvml::Handle gpu, Health& counters) {
  unsigned replays = 0;
  const int status = nvml.status_of("nvmlDeviceGetPcieReplayCounter", gpu, &replays);
  counters.set_lost(status == nvml::gpu_is_lost);
  if (status == 0) {
    counters.set_pcie_replays(replays);
  }
  read_memory_errors(nvml, gpu, counters);
  read_nvlinks(nvml, gpu, counters);
  if (const auto count = nvml.field(gpu, nvml::pcie_corrected_field)) {
    counters.set_pcie_corrected_errors(*count);
  }
  if (const auto count = nvml.field(gpu, nvml::pcie_fatal_field)) {
    counters.set_pcie_uncorrected_errors(*count);
  }
  // A card without that sensor says 0.
  if (const auto degrees = nvml.field(gpu, nvml::memory_temperature_field).value_or(0);
      degrees > 0) {
    counters.set_memory_temperature_c(static_cast<double>(degrees));
  }
  if (const auto action = nvml.field(gpu, nvml::recovery_action_field)) {
    counters.set_recovery_action(recovery_in_words(*action));
  }
}

XidCount::XidCount(const Nvml& nvml, Nvml::Handle gpu, const std::string& pci_address,
                   std::filesystem::path kernel_log)
    : nvml_(nvml),
      gpu_(gpu),
      // "NVRM: Xid (PCI:0000:3b:00): 79, ..."
      log_prefix_("NVRM: Xid (PCI:" + pci_address.substr(0, pci_address.find('.'))),
      kernel_log_(std::move(kernel_log)) {}

XidCount::~XidCount() {
  if (events_ != nullptr) {
    nvml_.call("nvmlEventSetFree", events_);
  }
}

void XidCount::watch_events() {
  if (events_ == nullptr && nvml_.call("nvmlEventSetCreate", &events_)) {
    is_listening_ = nvml_.call("nvmlDeviceRegisterEvents", gpu_, nvml::xid_event, events_);
  }
}

void XidCount::read(Health& counters) {
  // A failing GPU can report without end.
  constexpr int most_events = 1000;
  nvml::Event event;
  for (int taken = 0; is_listening_ && taken < most_events &&
                      nvml_.call("nvmlEventSetWait_v2", events_, &event, 0U);
       ++taken) {
    ++heard_[static_cast<unsigned>(event.xid)];
  }
  const std::optional<std::string> log = read_kernel_log(kernel_log_);
  const std::string_view text = log ? std::string_view(*log) : "";
  std::map<unsigned, unsigned> counts;
  for (std::size_t at = 0; (at = text.find(log_prefix_, at)) != std::string_view::npos;) {
    at = std::min(text.find("): ", at), text.size() - 3) + 3;
    unsigned xid = 0;
    std::from_chars(text.data() + at, text.data() + text.size(), xid);
    ++counts[xid];
  }
  for (const auto& [xid, count] : heard_) {
    counts[xid] = std::max(counts[xid], count);
  }
  for (const auto& [xid, count] : counts) {
    if (xid != 0 && std::ranges::count(application_xids, xid) == 0) {
      (*counters.mutable_xids())[xid] = count;
    }
  }
  counters.set_xids_watched(is_listening_ || log.has_value());
}

}  // namespace benchd::sensors
