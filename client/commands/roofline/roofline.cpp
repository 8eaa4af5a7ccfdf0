#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "client/commands/roofline/chart.h"
#include "client/output/csv.h"
#include "client/session/command.h"
#include "client/session/files.h"
#include "client/session/queries.h"
#include "common/error.h"
#include "common/model/json.h"
#include "common/model/memory_levels.h"

namespace benchd::client {
namespace {

// An empty list keeps all.
void keep_points_of(const std::vector<std::string>& workloads, v1::Roofline& roofline) {
  auto& points = *roofline.mutable_points();
  const auto is_unwanted = [&](const v1::RooflinePoint& point) {
    return !workloads.empty() && std::ranges::count(workloads, point.workload()) == 0;
  };
  points.erase(std::ranges::remove_if(points, is_unwanted).begin(), points.end());
}

void print_ceilings_as_csv(const std::vector<v1::Roofline>& rooflines, Console& console) {
  constexpr std::array caches{v1::MEMORY_LEVEL_SHARED, v1::MEMORY_LEVEL_L1, v1::MEMORY_LEVEL_L2,
                              v1::MEMORY_LEVEL_L3};
  std::vector<std::string> titles{
      "node",        "device",           "device_id",   "device_model",     "precision",
      "flops_per_s", "peak_flops_per_s", "bytes_per_s", "peak_bytes_per_s", "ridge_flops_per_byte",
      "unit",        "clock_hz"};
  for (const v1::MemoryLevel cache : caches) {
    titles.push_back(level_name(cache) + "_bytes_per_s");
  }
  print_csv_row(console, titles);
  const auto if_known = [](double rate) { return rate > 0 ? fmt::to_string(rate) : ""; };
  for (const v1::Roofline& roofline : rooflines) {
    const v1::DeviceRef& device = roofline.device();
    for (const v1::ComputeCeiling& ceiling : roofline.ceilings()) {
      std::vector<std::string> row{roofline.node(),
                                   device.name(),
                                   device.id(),
                                   device.model(),
                                   ceiling.precision(),
                                   if_known(ceiling.flops_per_s()),
                                   if_known(ceiling.peak_flops_per_s()),
                                   if_known(roofline.bytes_per_s()),
                                   if_known(roofline.peak_bytes_per_s()),
                                   if_known(ceiling.ridge_flops_per_byte()),
                                   last_word(v1::ComputeUnit_Name(ceiling.unit())),
                                   if_known(ceiling.clock_hz())};
      for (const v1::MemoryLevel cache : caches) {
        const auto& levels = roofline.bandwidths();
        const auto found = std::ranges::find(levels, cache, &v1::BandwidthCeiling::level);
        row.push_back(if_known(found == levels.end() ? 0 : found->bytes_per_s()));
      }
      print_csv_row(console, row);
    }
  }
}

void explain_missing_roofline(const v1::Roofline& roofline, Context& context) {
  const bool is_elsewhere = roofline.node() != context.client().node().name();
  const bool is_sustained = roofline.regime() == v1::REGIME_SUSTAINED;
  const std::string& name = roofline.device().name();
  context.note(fmt::format(
      "{}{} has no {}roofline yet, as {}; measure it with: {}{} --device {}{}", name,
      is_elsewhere ? " on " + roofline.node() : "", is_sustained ? "sustained " : "",
      roofline.curve().empty() ? "nothing has probed the whole of it undisturbed"
                               : "its sweep does not reach both sides of the ridge",
      context.command_line("submit mixbench", {}), is_elsewhere ? " --node " + roofline.node() : "",
      name, is_sustained ? " --iterations 0,1024 --duration 30s" : ""));
}

void write_svg(const std::string& path, const std::vector<v1::Roofline>& rooflines,
               Context& context) {
  if (rooflines.empty()) {
    fail(ErrorKind::not_found, "there is no roofline to draw");
  }
  const std::string svg = roofline_svg(rooflines);
  if (path == "-") {
    context.out().raw() << svg;
    return;
  }
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error || path.empty() || (exists(target) && !is_regular_file(target))) {
    fail(ErrorKind::invalid_input, "--svg cannot be '{:.200}'; it takes a file's name, or -", path);
  }
  save_file(target, /*overwrite=*/true, [&](const ChunkSink& write) { write(svg); });
  context.note("wrote " + path);
}

void print_rooflines(const v1::GetRooflineResponse& response,
                     const std::vector<v1::Roofline>& measured, bool lists_all, Context& context) {
  switch (context.format()) {
    case Format::json:
      context.out().raw() << to_indented_json(response);
      break;
    case Format::csv:
      print_ceilings_as_csv(measured, context.out());
      break;
    case Format::table:
      for (const v1::Roofline& roofline : measured) {
        if (&roofline != measured.data()) {
          context.out().print({});
        }
        print_roofline(roofline, context.out(), lists_all);
      }
      break;
  }
}

ExitStatus run_roofline(Context& context, const Arguments& arguments) {
  const std::optional<std::string> svg_path = arguments.text("svg");
  const std::vector<std::string> workloads = arguments.list("workload");
  for (const std::string& name : workloads) {
    std::ignore = context.catalogue().require(name);
  }
  v1::GetRooflineRequest request;
  for (const std::string& device : arguments.list("device")) {
    request.add_devices(device);
  }
  request.set_regime(arguments.is_on("sustained") ? v1::REGIME_SUSTAINED : v1::REGIME_BURST);
  read_nodes(arguments, *request.mutable_nodes());
  v1::GetRooflineResponse response = context.client().get_roofline(request);

  std::vector<v1::Roofline> measured;
  for (v1::Roofline& roofline : *response.mutable_rooflines()) {
    keep_points_of(workloads, roofline);
    if (roofline.ceilings().empty()) {
      explain_missing_roofline(roofline, context);
    }
    if (!roofline.ceilings().empty() || !roofline.bandwidths().empty()) {
      measured.push_back(roofline);
    }
  }
  if (svg_path != "-") {
    print_rooflines(response, measured, !workloads.empty(), context);
  }
  if (svg_path) {
    std::erase_if(measured, [](const v1::Roofline& one) { return one.ceilings().empty(); });
    write_svg(*svg_path, measured, context);
  }
  return ExitStatus::success;
}

}  // namespace

Command roofline_command() {
  return {
      .name = "roofline",
      .summary = "Show each device's measured ceilings, and how near its results come",
      .flags = {{"device", "LIST", "cpu, gpu, gpu:N, an id or all (the default)"},
                nodes_flag(),
                label_flag(),
                {"workload", "LIST", "Show all results of these workloads, not each one's best"},
                {"sustained", "", "The roofline of soaks, not that of short runs"},
                {"svg", "FILE", "Write the chart to this file; - is standard output"}},
      .run = run_roofline};
}

}  // namespace benchd::client
