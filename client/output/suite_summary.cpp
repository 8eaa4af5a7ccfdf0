#include "client/output/suite_summary.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "client/output/labels.h"
#include "client/output/memory_levels.h"
#include "client/output/table.h"
#include "common/text/units.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

// A probe that does next to no arithmetic is there for its bandwidth. 0 for any other result.
double probe_intensity(const v1::Result& result) {
  const auto intensity = result.metrics().find("flops_per_byte");
  const bool is_of_memory = intensity != result.metrics().end() && intensity->second < 1 &&
                            result.headline().metric() == "flops_per_s";
  return is_of_memory ? intensity->second : 0;
}

std::string in_headline_unit(double value, const v1::Result& result) {
  const double intensity = probe_intensity(result);
  return intensity > 0 ? format_rate(value / intensity, "B/s")
                       : format_rate(value, result.headline().unit());
}

// Of a job or a result. Two daemons on one host have the same GPUs.
std::string column_id(const auto& record) { return record.node_id() + " " + record.device().id(); }

// The runs of one case on one device.
struct SuiteCell {
  std::vector<const v1::Result*> runs;

  // One that went wrong if any did, else the middle one by its rate.
  [[nodiscard]] const v1::Result& shown() const {
    std::vector<const v1::Result*> ranked = runs;
    std::ranges::sort(ranked, {}, [](const v1::Result* run) {
      return std::pair(run->status() == v1::RESULT_STATUS_OK, run->headline().value());
    });
    return *ranked[ranked.front()->status() == v1::RESULT_STATUS_OK ? (ranked.size() - 1) / 2 : 0];
  }

  [[nodiscard]] Span figure() const {
    const v1::Result& result = shown();
    if (result.status() != v1::RESULT_STATUS_OK) {
      return validation_label(result);
    }
    const std::string text = result.has_headline()
                                 ? in_headline_unit(result.headline().value(), result)
                                 : median_time(result);
    return is_under_minimum(result) ? Span{"LOW " + text, Style::bad} : Span{text, Style::bold};
  }
};

class SuiteSummary {
 public:
  SuiteSummary(const Report& report, const Catalogue& catalogue)
      : report_(report), catalogue_(catalogue) {
    find_varying_axes();
    const bool several_nodes = std::ranges::any_of(report.jobs, [&](const v1::Job& job) {
      return job.node_id() != report.jobs.front().node_id();
    });
    for (const v1::Job& job : report.jobs) {
      if (std::ranges::count(devices_, column_id(job), &DeviceColumn::id) == 0) {
        devices_.push_back({column_id(job),
                            (several_nodes ? job.node() + " " : "") + job.device().name(),
                            fmt::format("{} on {}", job.device().model(), job.node())});
      }
    }
    for (const v1::Result& result : report.results) {
      row_of(result).cells[column_id(result)].runs.push_back(&result);
    }
  }

  void print(Console& console) const {
    Table heading = definition_table(0);
    heading.add_row({{"suite", Style::faint}, {report_.jobs.front().spec().suite(), Style::bold}});
    for (const DeviceColumn& device : devices_) {
      heading.add_row({{device.title, Style::faint}, {device.description, Style::faint}});
    }
    heading.print(console);
    if (devices_.size() == 1) {
      print_one_device(console);
    } else {
      print_devices_side_by_side(console);
    }
    std::vector<const v1::Result*> results;
    results.reserve(report_.results.size());
    for (const v1::Result& result : report_.results) {
      results.push_back(&result);
    }
    print_levels_found(results, console);
    print_remarks(console);
  }

 private:
  struct DeviceColumn {
    std::string id;
    std::string title;
    std::string description;
  };
  struct CaseRow {
    std::string entry;
    std::string label;
    std::map<std::string, SuiteCell> cells;  // by column id

    [[nodiscard]] std::string name() const { return label.empty() ? entry : entry + " " + label; }
  };
  // The name of each thing that can tell two cases apart, and how it reads.
  using Axes = std::vector<std::pair<std::string, std::string>>;

  [[nodiscard]] Axes axes_of(const v1::Result& result) const {
    Axes axes{{"(backend)", result.backend()},
              {"(platform)", result.platform()},
              {"(variant)", result.variant()}};
    for (const auto& [name, value] : sorted(result.params())) {
      const v1::Parameter& parameter = find_parameter(catalogue_.find(result.workload()), name);
      const std::string text = parameter_value(parameter, value, report_.jobs);
      const bool speaks_for_itself = parameter.type() == v1::PARAMETER_TYPE_CHOICE ||
                                     parameter.type() == v1::PARAMETER_TYPE_FILE;
      axes.emplace_back(name, speaks_for_itself ? text : fmt::format("{}={}", name, text));
    }
    return axes;
  }

  // What differs only between devices, such as the back end, does not make another row.
  void find_varying_axes() {
    std::map<std::pair<std::string, std::string>, std::string> first_in_job;
    for (const v1::Result& result : report_.results) {
      for (const auto& [axis, text] : axes_of(result)) {
        if (first_in_job.try_emplace({result.job_id(), axis}, text).first->second != text) {
          varying_.emplace(result.suite_entry(), axis);
        }
      }
    }
  }

  CaseRow& row_of(const v1::Result& result) {
    std::vector<std::string> words;
    for (const auto& [axis, text] : axes_of(result)) {
      if (varying_.contains({result.suite_entry(), axis}) && !text.empty()) {
        words.push_back(text);
      }
    }
    CaseRow row{result.suite_entry(), fmt::format("{}", fmt::join(words, " "))};
    auto place = rows_.end();
    for (auto known = rows_.begin(); known != rows_.end(); ++known) {
      if (known->entry == row.entry && known->label == row.label) {
        return *known;
      }
      place = known->entry == row.entry ? known + 1 : place;
    }
    return *rows_.insert(place, std::move(row));
  }

  void print_one_device(Console& console) const {
    Table table({{"entry"},
                 {"case"},
                 {"rate", Table::Layout::right},
                 {"", Table::Layout::right, 2},
                 {"minimum", Table::Layout::right, 5},
                 {"time", Table::Layout::right, 1},
                 {"bandwidth", Table::Layout::right, 3},
                 {"roofline", Table::Layout::right, 4}});
    for (const CaseRow& row : rows_) {
      const SuiteCell& cell = row.cells.begin()->second;
      const v1::Result& result = cell.shown();
      const bool has_bandwidth = result.metrics().contains("bytes_per_s") &&
                                 result.headline().unit() != "B/s" && probe_intensity(result) <= 0;
      const bool has_minimum = result.has_minimum() && result.has_headline();
      table.add_row({{row.entry},
                     {row.label},
                     cell.figure(),
                     {uncertainty(result), Style::faint},
                     {has_minimum ? in_headline_unit(result.minimum(), result) : ""},
                     {median_time(result)},
                     {has_bandwidth ? format_rate(result.metrics().at("bytes_per_s"), "B/s") : ""},
                     {roofline_label(result)}});
    }
    console.print({});
    table.print(console);
  }

  void print_grid_of(std::span<const DeviceColumn> devices, Console& console) const {
    std::vector<Table::Column> titles{{"entry"}, {"case"}};
    for (const DeviceColumn& device : devices) {
      titles.push_back({device.title, Table::Layout::right});
    }
    Table table(std::move(titles));
    for (const CaseRow& row : rows_) {
      Line cells{{row.entry}, {row.label}};
      for (const DeviceColumn& device : devices) {
        const auto cell = row.cells.find(device.id);
        cells.push_back(cell == row.cells.end() ? Span{"-", Style::faint} : cell->second.figure());
      }
      table.add_row(std::move(cells));
    }
    console.print({});
    table.print(console);
  }

  // The devices that do not fit the terminal go on in another table.
  void print_devices_side_by_side(Console& console) const {
    constexpr std::size_t gap = 2;
    std::size_t entry_width = 0;
    std::size_t label_width = 0;
    std::size_t cell_width = 0;
    for (const CaseRow& row : rows_) {
      entry_width = std::max(entry_width, display_width(printable(row.entry)));
      label_width = std::max(label_width, display_width(printable(row.label)));
      for (const auto& [device, cell] : row.cells) {
        cell_width = std::max(cell_width, cell.figure().text.size());
      }
    }
    for (const DeviceColumn& device : devices_) {
      cell_width = std::max(cell_width, display_width(printable(device.title)));
    }
    const std::size_t width = console.width().value_or(160);
    const std::size_t room = width - std::min(width, entry_width + gap + label_width);
    const std::size_t abreast = std::max<std::size_t>(room / (cell_width + gap), 1);
    for (std::size_t first = 0; first < devices_.size(); first += abreast) {
      print_grid_of(std::span(devices_).subspan(first, std::min(abreast, devices_.size() - first)),
                    console);
    }
  }

  void add_remarks(const DeviceColumn& device, Table& remarks) const {
    std::map<std::string, std::set<std::string>> entries_by_flag;
    for (const CaseRow& row : rows_) {
      const auto cell = row.cells.find(device.id);
      if (cell == row.cells.end()) {
        continue;
      }
      const v1::Result& result = cell->second.shown();
      if (result.status() != v1::RESULT_STATUS_OK) {
        remarks.add_row(
            {{device.title}, validation_label(result), {row.name() + ": " + result.error()}});
      } else if (is_under_minimum(result)) {
        remarks.add_row({{device.title},
                         {"LOW", Style::bad},
                         {fmt::format("{}: {:.3g}% under its minimum of {}", row.name(),
                                      100 * (1 - result.headline().value() / result.minimum()),
                                      in_headline_unit(result.minimum(), result))}});
      }
      for (const std::string& flag : result.flags()) {
        entries_by_flag[flag].insert(row.entry);
      }
    }
    for (const auto& [flag, entries] : entries_by_flag) {
      remarks.add_row({{device.title},
                       {flag, Style::caution},
                       {fmt::format("{}", fmt::join(entries, ", ")), Style::faint}});
    }
  }

  void print_remarks(Console& console) const {
    if (std::ranges::all_of(report_.results, [](const v1::Result& result) {
          return result.status() == v1::RESULT_STATUS_OK && result.flags().empty() &&
                 !is_under_minimum(result);
        })) {
      return;
    }
    Table remarks({{}, {}, {"", Table::Layout::wrapped}});
    for (const DeviceColumn& device : devices_) {
      add_remarks(device, remarks);
    }
    console.print({});
    remarks.print(console);
  }

  const Report& report_;
  const Catalogue& catalogue_;
  std::vector<DeviceColumn> devices_;
  std::vector<CaseRow> rows_;
  // Pairs of an entry and an axis.
  std::set<std::pair<std::string, std::string>> varying_;
};

}  // namespace

bool is_under_minimum(const v1::Result& result) {
  return result.has_minimum() && result.has_headline() &&
         result.headline().value() < result.minimum();
}

bool is_suite_run(const std::vector<v1::Job>& jobs) {
  return !jobs.empty() && std::ranges::all_of(jobs, [&](const v1::Job& job) {
    return !job.spec().suite().empty() && job.spec().suite() == jobs.front().spec().suite();
  });
}

void print_suite_summary(const Report& report, const Catalogue& catalogue, Console& console) {
  if (!report.results.empty()) {
    SuiteSummary(report, catalogue).print(console);
  }
}

}  // namespace benchd::client
