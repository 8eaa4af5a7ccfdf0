#include <fmt/format.h>
#include <google/protobuf/struct.pb.h>

#include "client/commands/plot/figure.h"
#include "client/output/csv.h"
#include "client/output/labels.h"
#include "client/output/table.h"
#include "client/session/command.h"
#include "client/session/files.h"
#include "client/session/result_filter.h"
#include "common/error.h"
#include "common/model/json.h"

namespace benchd::client {
namespace {

LogAxes read_log_axes(const Arguments& arguments) {
  const std::string word = arguments.text("log").value_or("auto");
  if (choose("log", word, {"auto", "none", "x", "y", "xy"}) == 0) {
    return {};
  }
  return {.x = word.starts_with('x'), .y = word.ends_with('y')};
}

// A column for each curve.
void print_figure_table(const Figure& figure, Console& out) {
  std::vector<Table::Column> columns{{figure.across}};
  std::vector<Line> rows(figure.labels.size(), Line(figure.curves.size() + 1));
  for (const Curve& curve : figure.curves) {
    for (const FigurePoint& point : curve.points) {
      rows[point.place][0] = {figure.labels[point.place]};
      rows[point.place][columns.size()] = {figure_label(point.value, figure.unit)};
    }
    columns.push_back({curve.name.empty() ? "value" : curve.name, Table::Layout::right});
  }
  Table table(std::move(columns));
  for (Line& row : rows) {
    table.add_row(std::move(row));
  }
  table.print(out);
}

void print_figure_points(const Figure& figure, Context& context) {
  if (context.format() == Format::csv) {
    print_csv_row(context.out(),
                  {"series", "x", "value", "unit", "ci95_low", "ci95_high", "run_count"});
  }
  google::protobuf::Struct all;
  google::protobuf::ListValue& points = *(*all.mutable_fields())["points"].mutable_list_value();
  for (const Curve& curve : figure.curves) {
    for (const FigurePoint& point : curve.points) {
      const bool has_interval = point.high > point.low;
      const std::string x = figure.positions.empty()
                                ? figure.labels[point.place]
                                : fmt::to_string(figure.positions[point.place]);
      if (context.format() == Format::csv) {
        print_csv_row(context.out(), {curve.name, x, fmt::to_string(point.value), figure.unit,
                                      has_interval ? fmt::to_string(point.low) : "",
                                      has_interval ? fmt::to_string(point.high) : "",
                                      std::to_string(point.run_count)});
        continue;
      }
      auto& fields = *points.add_values()->mutable_struct_value()->mutable_fields();
      fields["series"].set_string_value(curve.name);
      fields["x"].set_string_value(x);
      fields["value"].set_number_value(point.value);
      fields["unit"].set_string_value(figure.unit);
      fields["run_count"].set_number_value(point.run_count);
      if (has_interval) {
        fields["ci95_low"].set_number_value(point.low);
        fields["ci95_high"].set_number_value(point.high);
      }
    }
  }
  if (context.format() == Format::json) {
    context.out().raw() << to_indented_json(all);
  }
}

ExitStatus run_plot(Context& context, const Arguments& arguments) {
  v1::ResultFilter filter = read_result_filter(arguments);
  if (!arguments.operands().empty()) {
    take_workload_operand(arguments.operands().front(), filter);
  }
  const std::string path = arguments.text("output").value_or("");
  if (filter.workload().empty() || !arguments.has("x") ||
      (path != "-" && !path.ends_with(".svg"))) {
    fail(ErrorKind::invalid_input,
         "a figure needs a workload, --x and an --output that ends in .svg, as in: benchctl plot "
         "nbody --x n --output nbody.svg");
  }
  const LogAxes log = read_log_axes(arguments);
  Figure figure =
      gather_figure(context, filter, arguments.text("x").value_or(""), arguments.list("series"));
  figure.title = valid_utf8(arguments.text("title").value_or(figure.title));
  const std::string svg = figure_svg(figure, log);
  if (path == "-") {
    context.out().raw() << svg;
    return ExitStatus::success;
  }
  save_file(path, /*overwrite=*/true, [&](const ChunkSink& sink) { sink(svg); });
  if (context.format() == Format::table) {
    print_figure_table(figure, context.out());
  } else {
    print_figure_points(figure, context);
  }
  context.note("Drew " + path);
  return ExitStatus::success;
}

}  // namespace

Command plot_command() {
  return {
      .name = "plot",
      .summary = "Draw the results that meet every filter as an SVG figure, and print its numbers",
      .operands = {.usage = "WORKLOAD --x NAME --output FILE.svg", .most = 1},
      .flags = result_filter_flags({
          {"x", "NAME",
           "A parameter, a tag, an entry of the environment, or variant, backend, device, model or "
           "node"},
          {"series", "LIST", "Such names, for the lines or bars (default: whatever else differs)"},
          {"output", "FILE", "Replace this SVG file; - for standard output"},
          {"log", "AXES", "Logarithmic axes: x, y, xy or none (default: as suits the data)"},
          {"title", "TEXT", "In place of the workload and the device's model"},
      }),
      .own_formats = {"markdown", "latex"},
      .run = run_plot};
}

}  // namespace benchd::client
