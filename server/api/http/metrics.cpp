#include "server/api/http/metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "common/text/words.h"
#include "common/version.h"
#include "server/analysis/health/roster.h"
#include "server/base/text.h"

namespace benchd::server::http {
namespace {

std::string label_value(const std::string& text) {
  std::string escaped;
  for (const char letter : excerpt(text, Exposition::max_label_bytes)) {
    if (letter == '\n') {
      escaped += "\\n";
    } else if (letter == '"' || letter == '\\') {
      escaped += {'\\', letter};
    } else {
      // The format has no escape for the other control characters.
      escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

std::string labels_text(const Labels& labels) {
  std::string text;
  for (const auto& [name, value] : labels) {
    text += fmt::format("{}{}=\"{}\"", text.empty() ? '{' : ',', name, label_value(value));
  }
  return text.empty() ? text : text + '}';
}

namespace metric {

constexpr Metric build_info{"benchd_build_info", "1, with the version of this daemon."};
constexpr Metric left_out{"benchd_samples_left_out",
                          "Verdicts and rates that are left out to keep the labels bounded."};

constexpr Metric node_up{"benchd_node_up", "1 if the node is online, else 0."};
constexpr Metric node_contact{"benchd_node_last_contact_timestamp_seconds",
                              "When the node was last heard from."};
constexpr Metric node_certificate{"benchd_node_certificate_expiry_timestamp_seconds",
                                  "When the node's TLS certificate expires."};
constexpr Metric node_clock{"benchd_node_clock_offset_seconds", "The node's clock less the hub's."};

constexpr Metric jobs_queued{"benchd_jobs_queued", "Jobs that wait for a device."};
constexpr Metric jobs_running{"benchd_jobs_running", "Jobs that are running."};
constexpr Metric jobs_ended{"benchd_jobs_ended_total", "Jobs that have ended, on all nodes."};

constexpr Metric device_up{
    "benchd_device_up", "1 if the device can take jobs; 0 if it is unavailable or has vanished."};
constexpr Metric device_busy{"benchd_device_busy", "1 while a job runs on the device, else 0."};
constexpr Metric device_verdict{"benchd_device_verdict", "1, with the device's gravest verdict."};
constexpr Metric device_attention{"benchd_device_needs_attention",
                                  "1 if the device is slower, a slow outlier, faulty or missing."};
constexpr Metric device_last_run{"benchd_device_last_run_timestamp_seconds",
                                 "When a suite last ran on the device."};

constexpr Metric counters_read{"benchd_device_counters_timestamp_seconds",
                               "When its health counters were last read."};
constexpr Metric ecc_errors{"benchd_device_ecc_errors_total",
                            "Errors in its memory, since its reset or the node's boot."};
constexpr Metric remapped_rows{"benchd_device_remapped_rows", "Rows of memory taken out of use."};
constexpr Metric remapping{"benchd_device_row_remapping",
                           "1 if the remapping of a row is in that state, else 0."};
constexpr Metric xids{"benchd_device_xids_total", "The GPU's own Xids, by their number."};
constexpr Metric xids_watched{"benchd_device_xids_watched", "1 if an Xid would have been seen."};
constexpr Metric pcie_errors{"benchd_device_pcie_errors_total", "Replays and errors on its link."};
constexpr Metric nvlinks{"benchd_device_nvlinks", "Its NVLinks in that state."};
constexpr Metric nvlink_errors{"benchd_device_nvlink_errors_total",
                               "Replays, recoveries and CRC errors on all its NVLinks."};
constexpr Metric memory_heat{"benchd_device_memory_temperature_celsius", "Of its memory."};

constexpr Metric series_rate{"benchd_series_rate",
                             "The headline value of the series' latest suite run, in its unit."};
constexpr Metric series_verdict{"benchd_series_verdict", "1, with the verdict on the series."};
constexpr Metric series_change{"benchd_series_change_ratio",
                               "Its speed against its past or its peers: -0.1 is 10% slower."};

}  // namespace metric

double one_if(bool condition) { return condition ? 1 : 0; }

double unix_seconds(const google::protobuf::Timestamp& time) {
  return static_cast<double>(time.seconds());
}

Labels extended(Labels labels, const Labels& more) {
  labels.insert(labels.end(), more.begin(), more.end());
  return labels;
}

// Of a Device or a DeviceRef.
template <typename Device>
Labels device_labels(const std::string& node, const Device& device) {
  return {{"node", node},
          {"device", device.name()},
          {"device_id", device.id()},
          {"model", device.model()}};
}

Labels verdict_label(v1::Verdict verdict) {
  return {{"verdict", last_word(v1::Verdict_Name(verdict))}};
}

// What could not be read has no sample.
void add_counter_metrics(Exposition& exposition, const Labels& device,
                         const v1::HealthCounters& c) {
  const auto add = [&](const Metric& metric, const Labels& more, bool is_known, auto value) {
    if (is_known) {
      exposition.add(metric, extended(device, more), static_cast<double>(value));
    }
  };
  const auto ecc = [](const char* memory, const char* kind) {
    return Labels{{"memory", memory}, {"kind", kind}};
  };
  add(metric::counters_read, {}, c.has_read_at(), c.read_at().seconds());
  add(metric::ecc_errors, ecc("sram", "corrected"), c.has_corrected_sram_errors(),
      c.corrected_sram_errors());
  add(metric::ecc_errors, ecc("sram", "uncorrected"), c.has_uncorrected_sram_errors(),
      c.uncorrected_sram_errors());
  add(metric::ecc_errors, ecc("dram", "corrected"), c.has_corrected_dram_errors(),
      c.corrected_dram_errors());
  add(metric::ecc_errors, ecc("dram", "uncorrected"), c.has_uncorrected_dram_errors(),
      c.uncorrected_dram_errors());
  add(metric::remapped_rows, {}, c.has_remapped_rows(), c.remapped_rows());
  add(metric::remapping, {{"state", "pending"}}, c.has_row_remapping_pending(),
      c.row_remapping_pending());
  add(metric::remapping, {{"state", "failed"}}, c.has_row_remapping_failed(),
      c.row_remapping_failed());
  add(metric::xids_watched, {}, c.has_read_at(), c.xids_watched());
  for (const auto& [xid, count] : c.xids()) {
    add(metric::xids, {{"xid", std::to_string(xid)}}, true, count);
  }
  add(metric::pcie_errors, {{"kind", "replay"}}, c.has_pcie_replays(), c.pcie_replays());
  add(metric::pcie_errors, {{"kind", "corrected"}}, c.has_pcie_corrected_errors(),
      c.pcie_corrected_errors());
  add(metric::pcie_errors, {{"kind", "uncorrected"}}, c.has_pcie_uncorrected_errors(),
      c.pcie_uncorrected_errors());
  add(metric::nvlinks, {{"state", "up"}}, c.has_nvlinks(), c.nvlinks_up());
  add(metric::nvlinks, {{"state", "down"}}, c.has_nvlinks(), c.nvlinks() - c.nvlinks_up());
  add(metric::nvlink_errors, {}, c.has_nvlink_errors(), c.nvlink_errors());
  add(metric::memory_heat, {}, c.has_memory_temperature_c(), c.memory_temperature_c());
}

// Only of a node that is online, for these would otherwise be stale.
void add_live_metrics(Exposition& exposition, const v1::FleetNode& node) {
  exposition.add(metric::jobs_queued, {{"node", node.name()}}, node.queued_jobs());
  exposition.add(metric::jobs_running, {{"node", node.name()}}, node.running_jobs());
  for (const v1::Device& device : node.devices()) {
    const Labels labels = device_labels(node.name(), device);
    exposition.add(metric::device_up, labels,
                   one_if(device.state() != v1::DEVICE_STATE_UNAVAILABLE));
    exposition.add(metric::device_busy, labels, one_if(device.state() == v1::DEVICE_STATE_BUSY));
    add_counter_metrics(exposition, labels, device.counters());
  }
  for (const v1::MissingDevice& missing : node.missing_devices()) {
    exposition.add(metric::device_up, device_labels(node.name(), missing.device()), 0);
  }
}

void add_series_metrics(Exposition& exposition, const Labels& device,
                        const v1::SeriesVerdict& series) {
  const Labels labels = extended(device, {{"workload", series.problem().workload()},
                                          {"problem", join_pairs(series.problem().params())},
                                          {"backend", series.backend()},
                                          {"variant", series.variant()},
                                          {"unit", series.problem().unit()},
                                          {"series_key", series.series_key()}});
  exposition.add(metric::series_verdict, extended(labels, verdict_label(series.verdict())), 1);
  if (series.has_value()) {
    exposition.add(metric::series_rate, labels, series.value());
  }
  if (series.has_change()) {
    exposition.add(metric::series_change, labels, series.change());
  }
}

std::string history_text(Service& service) {
  Exposition exposition;
  v1::CheckHealthRequest request;
  request.set_all_series(true);
  add_health_metrics(exposition, service.check_health(request));
  for (const v1::JobState state : {v1::JOB_STATE_SUCCEEDED, v1::JOB_STATE_FAILED,
                                   v1::JOB_STATE_CANCELLED, v1::JOB_STATE_INTERRUPTED}) {
    exposition.add(metric::jobs_ended, {{"state", last_word(v1::JobState_Name(state))}},
                   static_cast<double>(service.count_jobs(state)));
  }
  exposition.add(metric::left_out, {}, static_cast<double>(exposition.left_out()));
  return exposition.text();
}

// A new result may wait to be shown, but a deleted one must go at once.
std::string last_deletion_id(const Service& service) {
  v1::ListDeletionsRequest request;
  request.set_page_size(1);
  const v1::ListDeletionsResponse newest = service.list_deletions(request);
  return newest.deletions().empty() ? "" : newest.deletions(0).id();
}

}  // namespace

void Exposition::add(const Metric& metric, const Labels& labels, double value) {
  Samples& samples = by_name_[metric.name];
  samples.help = metric.help;
  if (samples.by_labels.size() >= max_samples_per_metric ||
      !samples.by_labels.emplace(labels_text(labels), value).second) {
    ++left_out_;
  }
}

std::string Exposition::text() const {
  std::string text;
  for (const auto& [name, samples] : by_name_) {
    fmt::format_to(std::back_inserter(text), "# HELP {0} {1}\n# TYPE {0} {2}\n", name, samples.help,
                   name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, value] : samples.by_labels) {
      fmt::format_to(std::back_inserter(text), "{}{} {}\n", name, labels, value);
    }
  }
  return text;
}

void add_fleet_metrics(Exposition& exposition, const v1::ListNodesResponse& fleet) {
  for (const v1::FleetNode& node : fleet.nodes()) {
    // With no link to it, it is neither up nor down.
    if (node.state() == v1::NODE_STATE_PUSHED) {
      continue;
    }
    const Labels labels{{"node", node.name()}};
    const bool online = is_in_contact(node);
    exposition.add(metric::node_up, labels, one_if(online));
    if (node.has_last_contact()) {
      exposition.add(metric::node_contact, labels, unix_seconds(node.last_contact()));
    }
    if (node.has_certificate_expires_at()) {
      exposition.add(metric::node_certificate, labels, unix_seconds(node.certificate_expires_at()));
    }
    if (node.has_clock_offset_s()) {
      exposition.add(metric::node_clock, labels, node.clock_offset_s());
    }
    if (online) {
      add_live_metrics(exposition, node);
    }
  }
}

void add_health_metrics(Exposition& exposition, const v1::CheckHealthResponse& health) {
  for (const v1::DeviceVerdict& device : health.devices()) {
    const Labels labels = device_labels(device.node(), device.device());
    exposition.add(metric::device_verdict, extended(labels, verdict_label(device.verdict())), 1);
    exposition.add(metric::device_attention, labels, one_if(device.needs_attention()));
    if (device.has_last_run_at()) {
      exposition.add(metric::device_last_run, labels, unix_seconds(device.last_run_at()));
    }
    // One that ran under two node ids comes twice, the graver first.
    std::set<std::string_view> keys;
    for (const v1::SeriesVerdict& series : device.series()) {
      if (keys.insert(series.series_key()).second) {
        add_series_metrics(exposition, labels, series);
      }
    }
  }
}

std::string CostlyText::get(const std::string& edition, const std::function<std::string()>& make) {
  using namespace std::chrono_literals;
  const std::scoped_lock lock(mutex_);
  const Time start = now_();
  if (start >= good_until_ || edition != edition_) {
    text_ = make();
    edition_ = edition;
    const Time end = now_();
    const Time::duration cost = end - start;
    good_until_ = cost < 50ms ? end : end + std::min<Time::duration>(200 * cost, 5min);
  }
  return text_;
}

std::string Metrics::text(Service& service) {
  Exposition exposition;
  exposition.add(metric::build_info, {{"version", std::string(version())}}, 1);
  add_fleet_metrics(exposition, service.list_nodes({}));
  return exposition.text() +
         history_.get(last_deletion_id(service), [&] { return history_text(service); });
}

}  // namespace benchd::server::http
