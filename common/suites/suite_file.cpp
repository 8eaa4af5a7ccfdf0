#include "common/suites/suite_file.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <set>

#include "common/error.h"
#include "common/parameters.h"
#include "common/suggest.h"
#include "common/units.h"
#include "common/utf8.h"

namespace benchd {
namespace {

constexpr std::size_t max_suite_file_bytes = std::size_t{1} << 20;

constexpr std::string_view quick_suite =
#include "embedded/common/suites/quick.toml.inc"
    ;
constexpr std::string_view standard_suite =
#include "embedded/common/suites/standard.toml.inc"
    ;

class SuiteReader {
 public:
  SuiteReader(std::filesystem::path file, std::span<const v1::Workload> workloads, bool lenient)
      : file_(std::move(file)), workloads_(workloads), lenient_(lenient) {}

  [[nodiscard]] v1::Suite read(std::string_view text) const {
    return read_suite_table(parse(text));
  }
  [[nodiscard]] std::string read_name(std::string_view text) const { return name_in(parse(text)); }

 private:
  using Names = google::protobuf::RepeatedPtrField<std::string>;

  [[nodiscard]] toml::table parse(std::string_view text) const {
    try {
      return toml::parse(text);
    } catch (const toml::parse_error& error) {
      refuse(error.source(), std::string(error.description()));
    }
  }

  [[noreturn]] void refuse(const toml::source_region& where, const std::string& cause) const {
    fail(ErrorKind::invalid_input, "{}, line {}: {}", file_.native(), where.begin.line, cause);
  }

  // Calls what knows nothing of lines.
  template <typename Check>
  auto at_line(const toml::node& node, const Check& check) const {
    try {
      return check();
    } catch (const Error& error) {
      refuse(node.source(), error.what());
    }
  }

  void check_name(const toml::node& node, std::string_view noun, const std::string& name,
                  const std::vector<std::string>& known) const {
    if (std::ranges::count(known, name) == 0) {
      refuse(node.source(),
             fmt::format("unknown {} '{:.80}'; {}", noun, name, suggest(name, known)));
    }
  }

  // Each name once.
  template <typename Items, typename Field>
  static std::vector<std::string> names_of(const Items& all, Field field) {
    std::vector<std::string> known;
    for (const auto& item : all) {
      if (std::ranges::count(known, std::invoke(field, item)) == 0) {
        known.push_back(std::invoke(field, item));
      }
    }
    return known;
  }

  void check_keys(const toml::table& table, const std::vector<std::string>& known) const {
    for (const auto& [key, node] : table) {
      check_name(node, "key", std::string(key.str()), known);
    }
  }

  [[nodiscard]] std::string text(const toml::node& node, std::string_view key) const {
    const auto value = node.value_exact<std::string>();
    if (!value || value->empty()) {
      refuse(node.source(), fmt::format("{:.80} must be text in quotes", key));
    }
    return *value;
  }

  // A number or a truth value as it would be typed on the command line.
  [[nodiscard]] std::string scalar(const toml::node& node, std::string_view key) const {
    if (node.is_integer()) {
      return fmt::to_string(node.value_or(std::int64_t{0}));
    }
    if (node.is_floating_point()) {
      return fmt::to_string(node.value_or(0.0));
    }
    if (node.is_boolean()) {
      return fmt::to_string(node.value_or(false));
    }
    if (!node.is_string()) {
      refuse(node.source(), fmt::format("{:.80} takes a number, text, true or false", key));
    }
    return node.value_or(std::string());
  }

  // One value will do for a list of one.
  [[nodiscard]] std::vector<const toml::node*> items(const toml::node& node,
                                                     std::string_view key) const {
    const toml::array* array = node.as_array();
    if (array == nullptr) {
      return {&node};
    }
    if (array->empty()) {
      refuse(node.source(), fmt::format("{:.80} is an empty list", key));
    }
    std::vector<const toml::node*> all;
    for (const toml::node& item : *array) {
      all.push_back(&item);
    }
    return all;
  }

  // Empty if the key is absent.
  [[nodiscard]] const toml::table& table_at(const toml::table& entry, std::string_view key) const {
    static const toml::table none;
    const toml::node* node = entry.get(key);
    if (node != nullptr && !node->is_table()) {
      refuse(node->source(),
             fmt::format("{0} must be a table, as in {0} = {{ NAME = VALUE }}", key));
    }
    return node == nullptr ? none : *node->as_table();
  }

  // Any name passes if none is `known`.
  [[nodiscard]] Names names(const toml::table& entry, std::string_view key,
                            std::vector<std::string> known = {}) const {
    Names given;
    const toml::node* node = entry.get(key);
    if (node == nullptr) {
      return given;
    }
    known.emplace_back("all");
    for (const toml::node* item : items(*node, key)) {
      given.Add(text(*item, key));
      if (known.size() > 1 && !lenient_) {
        check_name(*item, key, *given.rbegin(), known);
      }
    }
    return given;
  }

  [[nodiscard]] std::string input_path(const toml::node& node, std::string_view key) const {
    const std::filesystem::path path =
        (file_.has_parent_path() ? file_.parent_path() : ".") / text(node, key);
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error)) {
      refuse(node.source(), fmt::format("cannot read {}: {}", path.native(),
                                        error ? error.message() : "it is not a plain file"));
    }
    return path;
  }

  void read_parameters(const toml::table& given, const v1::Workload& workload,
                       v1::JobSpec& spec) const {
    const std::vector<std::string> known = names_of(workload.parameters(), &v1::Parameter::name);
    for (const auto& [key, node] : given) {
      std::string name(key.str());
      std::ranges::replace(name, '_', '-');
      check_name(node, "parameter", name, known);
      const v1::Parameter& parameter =
          *std::ranges::find(workload.parameters(), name, &v1::Parameter::name);
      for (const toml::node* item : items(node, name)) {
        const std::string value = scalar(*item, name);
        (*spec.mutable_params())[name].add_values(
            parameter.type() == v1::PARAMETER_TYPE_FILE
                ? input_path(*item, name)
                : at_line(*item, [&] { return canonical_value(parameter, value); }));
      }
    }
  }

  void read_minimums(const toml::table& given, v1::JobSpec& spec) const {
    for (const auto& [model, node] : given) {
      const double rate = node.is_number() ? node.value_or(0.0) : 0;
      if (!std::isfinite(rate) || rate <= 0) {
        refuse(node.source(),
               fmt::format("the minimum for '{:.80}' must be a number above 0, such as 2.5e12",
                           model.str()));
      }
      (*spec.mutable_minimums())[std::string(model.str())] = rate;
    }
  }

  void read_scheduling(const toml::table& entry, v1::JobSpec& spec) const {
    if (const toml::node* node = entry.get("repeat")) {
      const std::int64_t count = node->value_exact<std::int64_t>().value_or(0);
      if (count < 1 || count > 1'000'000) {
        refuse(node->source(), "repeat must be a whole number from 1 to 1000000");
      }
      spec.set_repeat(static_cast<std::uint32_t>(count));
    }
    if (const toml::node* node = entry.get("timeout")) {
      spec.set_timeout_s(parse_seconds(scalar(*node, "timeout")).value_or(0));
      if (spec.timeout_s() <= 0) {
        refuse(node->source(), R"(timeout must be a duration, such as "90s" or "2h")");
      }
    }
    if (const toml::node* node = entry.get("exclusive")) {
      if (!node->is_boolean()) {
        refuse(node->source(), "exclusive must be true or false");
      }
      spec.set_exclusive(node->value_or(false));
    }
  }

  void read_devices(const toml::table& entry, v1::JobSpec& spec) const {
    *spec.mutable_devices() = names(entry, "device");
    // The daemon takes a name that it does not know for a device of some other node.
    for (const std::string& name : spec.devices()) {
      if (!name.starts_with("gpu:") &&
          name.find_first_not_of("0123456789abcdefABCDEF-") != std::string::npos) {
        check_name(*entry.get("device"), "device", name, {"cpu", "gpu", "all"});
      }
    }
  }

  [[nodiscard]] v1::JobSpec read_entry(const toml::table& entry) const {
    check_keys(entry, {"name", "workload", "params", "device", "backend", "platform", "variant",
                       "repeat", "timeout", "exclusive", "tags", "minimum"});
    const toml::node* workload_name = entry.get("workload");
    if (workload_name == nullptr) {
      refuse(entry.source(), "this entry names no workload");
    }
    v1::JobSpec spec;
    spec.set_workload(text(*workload_name, "workload"));
    const toml::node* name = entry.get("name");
    spec.set_suite_entry(name == nullptr ? spec.workload() : text(*name, "name"));
    const auto found = std::ranges::find(workloads_, spec.workload(), &v1::Workload::name);
    if (lenient_ && found == workloads_.end()) {
      return spec;
    }
    if (workloads_.empty()) {
      refuse(workload_name->source(), "this node offers no workloads; 'benchctl devices' says why");
    }
    check_name(*workload_name, "workload", spec.workload(),
               names_of(workloads_, &v1::Workload::name));
    const v1::Workload& workload = *found;
    read_parameters(table_at(entry, "params"), workload, spec);
    read_minimums(table_at(entry, "minimum"), spec);
    read_scheduling(entry, spec);
    read_devices(entry, spec);
    *spec.mutable_backends() =
        names(entry, "backend", names_of(workload.variants(), &v1::Variant::backend));
    *spec.mutable_variants() =
        names(entry, "variant", names_of(workload.variants(), &v1::Variant::name));
    *spec.mutable_platforms() = names(entry, "platform");
    for (const auto& [key, node] : table_at(entry, "tags")) {
      (*spec.mutable_tags())[std::string(key.str())] = scalar(node, key.str());
    }
    return spec;
  }

  [[nodiscard]] std::string name_in(const toml::table& top) const {
    const toml::node* name = top.get("name");
    return name == nullptr ? valid_utf8(file_.stem().native()) : text(*name, "name");
  }

  [[nodiscard]] v1::Suite read_suite_table(const toml::table& top) const {
    check_keys(top, {"name", "entry"});
    v1::Suite suite;
    suite.set_name(name_in(top));
    const toml::node* entries = top.get("entry");
    if (entries == nullptr) {
      fail(ErrorKind::invalid_input, "{} has no [[entry]]", file_.native());
    }
    if (!entries->is_array_of_tables()) {
      refuse(entries->source(), "begin each entry with [[entry]], in double brackets");
    }
    std::set<std::string> taken;
    for (const toml::node& entry : *entries->as_array()) {
      const v1::JobSpec& spec = *suite.add_entries() = read_entry(*entry.as_table());
      if (!taken.insert(spec.suite_entry()).second) {
        refuse(entry.source(), fmt::format("another entry is named '{:.80}'; give this one a name "
                                           "of its own",
                                           spec.suite_entry()));
      }
    }
    return suite;
  }

  std::filesystem::path file_;
  std::span<const v1::Workload> workloads_;
  bool lenient_;
};

std::string suite_file_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(max_suite_file_bytes + 1, '\0');
  file.read(text.data(), std::ssize(text));
  if (!file.is_open() || file.bad()) {
    fail(ErrorKind::invalid_input,
         "cannot read the suite {}: {}; --suite takes quick, standard or a file", path,
         std::strerror(errno));
  }
  text.resize(static_cast<std::size_t>(file.gcount()));
  if (text.size() > max_suite_file_bytes) {
    fail(ErrorKind::over_limit, "{} is too long: a suite's file has at most {}", path,
         format_bytes(max_suite_file_bytes));
  }
  return text;
}

}  // namespace

bool is_built_in_suite(const std::string& name) { return name == "quick" || name == "standard"; }

v1::Suite read_suite(const std::string& name_or_path, std::span<const v1::Workload> workloads) {
  // The daemon leaves out the workloads of a built-in suite that it lacks.
  return is_built_in_suite(name_or_path)
             ? read_suite_leniently(name_or_path, workloads)
             : SuiteReader(name_or_path, workloads, false).read(suite_file_text(name_or_path));
}

v1::Suite read_suite_leniently(const std::string& name_or_path,
                               std::span<const v1::Workload> workloads) {
  const SuiteReader reader(name_or_path, workloads, true);
  if (is_built_in_suite(name_or_path)) {
    return reader.read(name_or_path == "quick" ? quick_suite : standard_suite);
  }
  return reader.read(suite_file_text(name_or_path));
}

std::string suite_name(const std::string& name_or_path) {
  std::error_code ignored;
  if (!name_or_path.ends_with(".toml") || !std::filesystem::exists(name_or_path, ignored)) {
    return name_or_path;
  }
  return SuiteReader(name_or_path, {}, false).read_name(suite_file_text(name_or_path));
}

}  // namespace benchd
