#include <fmt/ranges.h>

#include <algorithm>

#include "server/analysis/acceptance/examination.h"
#include "server/analysis/health/counter_faults.h"

namespace benchd::server {
namespace {

// A sound link has a few, as when it changes its speed.
constexpr double most_link_errors_a_minute = 100;

class Readings {
 public:
  Readings(v1::NodeAcceptance& acceptance, const Candidate& candidate)
      : acceptance_(acceptance),
        candidate_(candidate),
        before_(candidate.counters_before()),
        after_(candidate.counters_after()) {
    // A later worker does not know of the Xids that an earlier one heard.
    for (const v1::Result* result : candidate.results) {
      const auto& xids = result->telemetry().counters_after().xids();
      after_.mutable_xids()->insert(xids.begin(), xids.end());
    }
  }

  void examine_state() {
    using enum CounterFault::Topic;
    const std::uint64_t corrected = after_.corrected_sram_errors() + after_.corrected_dram_errors();
    examine("ECC errors", memory_errors, after_.has_uncorrected_dram_errors(),
            fmt::format("none uncorrected; {} corrected, {} of them in the test", corrected,
                        rise(before_.corrected_sram_errors() + before_.corrected_dram_errors(),
                             corrected)));
    if (!candidate_.is_gpu()) {
      return;
    }
    examine("row remapping", row_remapping, after_.has_row_remapping_pending(),
            after_.has_remapped_rows()
                ? fmt::format("{} remapped, none pending", after_.remapped_rows())
                : "none pending");
    std::vector<std::uint32_t> harmless;
    for (const auto& [xid, count] : after_.xids()) {
      harmless.push_back(xid);
    }
    std::ranges::sort(harmless);
    examine("Xids", xids, after_.xids_watched(),
            harmless.empty() ? "none"
                             : fmt::format("none that is grave: {}", fmt::join(harmless, ", ")));
    examine("driver's state", driver, after_.has_recovery_action(), "it asks for no recovery");
  }

  void examine_pcie() {
    Examination check(acceptance_, pcie_check, &candidate_.device);
    const std::uint64_t replays = rise(before_.pcie_replays(), after_.pcie_replays());
    const std::uint64_t corrected =
        rise(before_.pcie_corrected_errors(), after_.pcie_corrected_errors());
    const std::uint64_t uncorrected =
        rise(before_.pcie_uncorrected_errors(), after_.pcie_uncorrected_errors());
    std::vector<std::string> faults;
    std::string link;
    // An idle link slows down, so it is taken from a copy.
    if (const v1::Result* copy = candidate_.result_of("transfer")) {
      check.rest_on(*copy);
      const auto seen = [&](const char* name) { return value_in(copy->environment(), name); };
      if (!seen("pcie_width").empty()) {
        link = fmt::format("generation {} x{}", seen("pcie_generation"), seen("pcie_width"));
      }
      if (seen("pcie_width") != seen("pcie_max_width")) {
        faults.push_back(
            fmt::format("link at x{} of x{}", seen("pcie_width"), seen("pcie_max_width")));
      }
      if (seen("pcie_generation") < seen("pcie_max_generation")) {
        faults.push_back(fmt::format("link at generation {} of {}", seen("pcie_generation"),
                                     seen("pcie_max_generation")));
      }
    }
    const auto counted = [](bool is_readable, std::uint64_t count) {
      return is_readable ? std::to_string(count) : "uncounted";
    };
    const std::string errors =
        fmt::format("{} replays, {} corrected and {} uncorrected errors in the test",
                    counted(after_.has_pcie_replays(), replays),
                    counted(after_.has_pcie_corrected_errors(), corrected),
                    counted(after_.has_pcie_uncorrected_errors(), uncorrected));
    if (uncorrected > 0 || is_too_many(std::max(replays, corrected)) ||
        (!faults.empty() && replays > 0)) {
      faults.push_back(errors);
    }
    if (!faults.empty()) {
      check.fail(fmt::to_string(fmt::join(faults, ", ")),
                 "reseat the card and any riser, and check the slot's setting in the BIOS");
    } else if (link.empty()) {
      check.leave_untested("the state of its link cannot be read");
    } else {
      check.pass(fmt::format("{}, the most that both ends can do; {}", link, errors));
    }
  }

  void examine_nvlinks(std::span<const Candidate> all) {
    std::uint32_t usual = before_.nvlinks_up();
    // Whoever says how many there should be knows which cards are bridged.
    const bool is_told = acceptance_.expected().find("nvlinks=") != std::string::npos;
    for (const Candidate& other : all) {
      if (!is_told && other.device.model() == candidate_.device.model()) {
        usual = std::max(usual, other.counters_after().nvlinks_up());
      }
    }
    Examination check(acceptance_, nvlink_check, &candidate_.device);
    if (!after_.has_nvlinks() && (usual == 0 || !was_read(after_))) {
      check.leave_untested("its driver shows no NVLink");
      return;
    }
    const std::uint64_t errors = rise(before_.nvlink_errors(), after_.nvlink_errors());
    const std::string finding =
        fmt::format("{} of {} links up; {}", after_.nvlinks_up(), after_.nvlinks(),
                    after_.has_nvlink_errors() ? fmt::format("{} errors in the test", errors)
                                               : "their errors cannot be counted");
    const char* remedy = "reseat the bridge or the module, and see that the fabric manager runs";
    if (after_.nvlinks_up() < usual) {
      check.fail(fmt::format("{}; it or another of its model had {} up", finding, usual),
                 fmt::format("{}; if it is not meant to be linked, say --expect nvlinks={}/{}",
                             remedy, after_.nvlinks_up(), usual));
    } else if (is_too_many(errors)) {
      check.fail(finding, remedy);
    } else if (after_.nvlinks_up() == after_.nvlinks()) {
      check.pass(finding);
    } else {
      check.leave_untested(finding + "; --expect nvlinks=N says how many are wired");
    }
  }

 private:
  // A counter that went back was reset.
  static std::uint64_t rise(std::uint64_t before, std::uint64_t after) {
    return after >= before ? after - before : after;
  }

  [[nodiscard]] bool is_too_many(std::uint64_t errors) const {
    const auto seconds =
        static_cast<double>(after_.read_at().seconds() - before_.read_at().seconds());
    return static_cast<double>(errors) > most_link_errors_a_minute * std::max(1.0, seconds / 60);
  }

  void examine(const std::string& name, CounterFault::Topic topic, bool is_readable,
               const std::string& if_sound) {
    Examination check(acceptance_, name, &candidate_.device);
    std::vector<CounterFault> faults = counter_faults(candidate_.device, after_);
    std::erase_if(faults, [&](const CounterFault& fault) { return fault.topic != topic; });
    std::vector<std::string> findings(faults.size());
    std::ranges::transform(faults, findings.begin(), &CounterFault::finding);
    if (!faults.empty()) {
      check.fail(fmt::to_string(fmt::join(findings, ", ")), faults.front().remedy);
    } else if (is_readable) {
      check.pass(if_sound);
    } else {
      check.leave_untested(after_.unreadable_reason().empty()
                               ? "the device or its driver has no such counter"
                               : after_.unreadable_reason());
    }
  }

  v1::NodeAcceptance& acceptance_;
  const Candidate& candidate_;
  const v1::HealthCounters& before_;
  v1::HealthCounters after_;
};

}  // namespace

void examine_counters(v1::NodeAcceptance& acceptance, const Candidate& candidate,
                      std::span<const Candidate> all) {
  Readings readings(acceptance, candidate);
  readings.examine_state();
  if (candidate.is_gpu()) {
    readings.examine_pcie();
    readings.examine_nvlinks(all);
  }
}

}  // namespace benchd::server
