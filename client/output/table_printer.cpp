#include <fmt/ranges.h>

#include <algorithm>

#include "client/output/details.h"
#include "client/output/labels.h"
#include "client/output/printer.h"
#include "client/output/suite_summary.h"
#include "client/output/summary.h"
#include "client/output/table.h"
#include "common/text/units.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

// A listing has no room for the parameters that are at their defaults or only steer measuring.
std::string notable_parameters(const v1::Result& result, const v1::Workload& workload) {
  google::protobuf::Map<std::string, std::string> notable;
  for (const auto& [name, value] : result.params()) {
    const v1::Parameter& parameter = find_parameter(workload, name);
    const auto& defaults = parameter.default_values();
    if (parameter.role() != v1::PARAMETER_ROLE_MEASUREMENT &&
        (defaults.size() != 1 || defaults[0] != value)) {
      notable[name] = parameter_value(parameter, value, result.input_names());
    }
  }
  return join_pairs(notable);
}

// Fills a listing's column of nodes from the first page that has one other than the daemon's own.
class NodeColumn {
 public:
  explicit NodeColumn(const Catalogue& catalogue) : catalogue_(catalogue) {}

  void look_at(const auto& page) {
    shown_ = shown_ || std::ranges::any_of(page, [&](const auto& row) {
               return catalogue_.is_elsewhere(row.node_id());
             });
  }
  [[nodiscard]] Span cell(const std::string& node) const { return {shown_ ? node : ""}; }

 private:
  const Catalogue& catalogue_;
  bool shown_ = false;
};

Line device_row(const v1::Device& device, bool with_node) {
  const v1::DeviceSpec& spec = device.spec();
  std::vector<std::string> backends;
  for (const v1::DeviceBackend& backend : device.backends()) {
    if (std::ranges::count(backends, backend.name()) == 0) {
      backends.push_back(backend.name());
    }
  }
  const Style if_usable = device.state() == v1::DEVICE_STATE_IDLE ? Style::good : Style::accent;
  return {{with_node ? device.node() : ""},
          {device.name(), Style::bold},
          {short_id(device.id())},
          {device.model()},
          {spec.architecture()},
          {spec.has_compute_units() ? fmt::to_string(spec.compute_units()) : ""},
          {spec.has_memory_bytes() ? format_bytes(static_cast<double>(spec.memory_bytes())) : ""},
          {fmt::format("{}", fmt::join(backends, ","))},
          {word_for(device.state()) + (is_drained(device) ? ", drained" : ""),
           device.state() == v1::DEVICE_STATE_UNAVAILABLE ? Style::bad : if_usable}};
}

Line variant_row(const v1::Variant& variant, const v1::Workload& workload) {
  if (!variant.unavailable_reason().empty()) {
    return {{variant.backend(), Style::faint},
            {variant.name(), Style::faint},
            {"unavailable", Style::caution},
            {variant.unavailable_reason(), Style::faint}};
  }
  const char* other_role = variant.name() == workload.baseline_variant() ? "baseline" : "";
  return {{variant.backend()},
          {variant.name()},
          {variant.name() == workload.default_variant() ? "default" : other_role, Style::faint},
          {variant.description()}};
}

class TablePrinter final : public Printer {
 public:
  explicit TablePrinter(Console& console) : console_(console) {}

  // Ids alone, for `id=$(benchctl submit ... --detach)`.
  void submitted(const Report& report) override {
    for (const v1::Job& job : report.jobs) {
      console_.print({{job.id()}});
    }
  }

  void summary(const Report& report, const Catalogue& catalogue) override {
    if (is_suite_run(report.jobs)) {
      print_suite_summary(report, catalogue, console_);
    } else {
      print_summary(report, catalogue, console_);
    }
    print_telemetry(report, console_);
  }

  void details(const Report& report, const std::string& log, const Catalogue& catalogue) override {
    print_details(report, log, catalogue, console_);
  }

  void jobs(Listing<v1::Job>& jobs, const Catalogue& catalogue) override {
    Table table({{"job"},
                 {"submitted", left, 2},
                 {"user", left, 3},
                 {"node"},
                 {"device"},
                 {"workload"},
                 {"state"},
                 {"queue"},
                 {"cases", right},
                 {"took", right, 1},
                 {"parameters", wrapped}});
    NodeColumn nodes(catalogue);
    jobs.for_each_page([&](std::span<const v1::Job> page) {
      nodes.look_at(page);
      for (const v1::Job& job : page) {
        const std::string parameters = submitted_parameters(job, catalogue.find(job.workload()));
        table.add_row({{short_id(job.id())},
                       {local_time(job.submitted_at()), Style::faint},
                       {job.submitted_by()},
                       nodes.cell(job.node()),
                       {job.device().name()},
                       {job.workload()},
                       state_label(job),
                       {queue_place(job)},
                       {fmt::format("{}/{}", job.result_count(), job.case_count())},
                       {job_duration(job)},
                       {truncate_to_width(printable(parameters), 60)}});
      }
      table.print(console_);
    });
  }

  void results(Listing<v1::Result>& results, const Catalogue& catalogue) override {
    Table table({{"id"},
                 {"started", left, 1},
                 {"node"},
                 {"device"},
                 {"workload"},
                 {"backend"},
                 {"variant"},
                 {"time", right},
                 {"", right, 2},
                 {"rate", right, 3},
                 {"roofline", right, 4},
                 {"result"},
                 {"flags"},
                 {"parameters", wrapped}});
    NodeColumn nodes(catalogue);
    results.for_each_page([&](std::span<const v1::Result> page) {
      nodes.look_at(page);
      for (const v1::Result& result : page) {
        const v1::Workload& workload = catalogue.find(result.workload());
        table.add_row({{short_id(result.id())},
                       {local_time(result.started_at()), Style::faint},
                       nodes.cell(result.node()),
                       {result.device().name()},
                       {result.workload()},
                       {result.backend()},
                       {result.variant()},
                       {median_time(result)},
                       {uncertainty(result), Style::faint},
                       {headline_rate(result, workload), Style::bold},
                       {roofline_label(result)},
                       validation_label(result),
                       flags_label(result),
                       {notable_parameters(result, workload)}});
      }
      table.print(console_);
    });
  }

  void devices(const v1::ListDevicesResponse& devices) override {
    const auto& all = devices.devices();
    const bool several_nodes = std::ranges::any_of(
        all, [&](const v1::Device& device) { return device.node_id() != all[0].node_id(); });
    const auto on = [&](const std::string& node) { return several_nodes ? " on " + node : ""; };
    Table table({{"node"},
                 {"device"},
                 {"id", left, 3},
                 {"model"},
                 {"arch", left, 1},
                 {"units", right, 2},
                 {"memory", right},
                 {"backends"},
                 {"state"}});
    Table unavailable = definition_table();
    bool any_unavailable = !devices.unavailable_backends().empty();
    for (const v1::Device& device : devices.devices()) {
      table.add_row(device_row(device, several_nodes));
      if (!device.unavailable_reason().empty()) {
        const Style style = is_drained(device) ? Style::caution : Style::bad;
        unavailable.add_row(
            {{device.name() + on(device.node()), style}, {device.unavailable_reason()}});
        any_unavailable = true;
      }
    }
    for (const v1::UnavailableBackend& backend : devices.unavailable_backends()) {
      unavailable.add_row(
          {{backend.name() + on(backend.node()), Style::caution}, {backend.reason()}});
    }
    table.print(console_);
    for (const v1::Device& device : devices.devices()) {
      if (!several_nodes) {
        console_.print({});
        print_specification(device, console_);
      }
    }
    if (any_unavailable) {
      console_.print({});
      console_.print({{"Unavailable", Style::bold}});
      unavailable.print(console_);
    }
  }

  void workloads(std::span<const v1::Workload> workloads) override {
    for (const v1::Workload& workload : workloads) {
      if (&workload != workloads.data()) {
        console_.print({});
      }
      Table heading = definition_table(0);
      heading.add_row({{workload.name(), Style::bold}, {workload.description()}});
      heading.print(console_);
      Table variants({{}, {}, {}, {"", wrapped}}, 2);
      for (const bool usable : {true, false}) {
        for (const v1::Variant& variant : workload.variants()) {
          if (variant.unavailable_reason().empty() == usable) {
            variants.add_row(variant_row(variant, workload));
          }
        }
      }
      variants.print(console_);
    }
  }

  void artifacts(std::span<const v1::Artifact> artifacts) override {
    for (const v1::Artifact& artifact : artifacts) {
      console_.print({{artifact.name()}});
    }
  }

 private:
  using enum Table::Layout;

  Console& console_;
};

}  // namespace

std::unique_ptr<Printer> make_table_printer(Console& console) {
  return std::make_unique<TablePrinter>(console);
}

}  // namespace benchd::client
