#include "common/suites/suite_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <set>

#include "common/error.h"
#include "common/model/parameters.h"
#include "common/text/toml_section.h"
#include "common/text/units.h"
#include "common/text/words.h"

namespace benchd {
namespace {

constexpr std::size_t max_suite_file_bytes = std::size_t{1} << 20;

const std::map<std::string_view, std::string_view> built_in_suites{
    {
        "quick",
#include "embedded/common/suites/quick.toml.inc"
    },
    {
        "standard",
#include "embedded/common/suites/standard.toml.inc"
    },
    {
        "reference",
#include "embedded/common/suites/reference.toml.inc"
    },
    {
        "accept-quick",
#include "embedded/common/suites/accept-quick.toml.inc"
    },
    {
        "accept-standard",
#include "embedded/common/suites/accept-standard.toml.inc"
    },
    {
        "accept-long",
#include "embedded/common/suites/accept-long.toml.inc"
    },
};

using Names = google::protobuf::RepeatedPtrField<std::string>;

template <typename Items, typename Name>
Section::Words names_of(const Items& items, const Name& name) {
  std::set<std::string> names;
  for (const auto& item : items) {
    names.insert(std::invoke(name, item));
  }
  return {names.begin(), names.end()};
}

void refuse_empty_list(const Section& section, const std::string& key) {
  if (section.has(key) && section.values(key).empty()) {
    section.refuse(key, fmt::format("{:.80} is an empty list", key));
  }
}

// Any name passes if none is `known`.
Names read_choices(const Section& entry, const std::string& key, Section::Words known = {}) {
  refuse_empty_list(entry, key);
  known.emplace_back("all");
  const Section::Words given = entry.texts(key);
  for (const std::string& name : given) {
    if (known.size() > 1) {
      entry.require_known(key, key, name, known);
    }
  }
  return {given.begin(), given.end()};
}

std::string input_path(const Section& given, const std::string& key, const std::string& name) {
  const std::filesystem::path& file = given.file();
  const std::filesystem::path path = (file.has_parent_path() ? file.parent_path() : ".") / name;
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    given.refuse(key, fmt::format("cannot read {}: {}", path.native(),
                                  error ? error.message() : "it is not a plain file"));
  }
  return path;
}

void read_parameters(const Section& given, const v1::Workload& workload, v1::JobSpec& spec) {
  for (const std::string& key : given.keys()) {
    std::string name = key;
    std::ranges::replace(name, '_', '-');
    given.require_known(key, "parameter", name,
                        names_of(workload.parameters(), &v1::Parameter::name));
    refuse_empty_list(given, key);
    const v1::Parameter& parameter =
        *std::ranges::find(workload.parameters(), name, &v1::Parameter::name);
    for (const std::string& value : given.values(key)) {
      const std::vector<std::string> values =
          parameter.type() == v1::PARAMETER_TYPE_FILE
              ? std::vector{input_path(given, key, value)}
              : given.at(key, [&] { return swept_values(parameter, value); });
      (*spec.mutable_params())[name].mutable_values()->Add(values.begin(), values.end());
    }
  }
}

void read_minimums(const Section& given, v1::JobSpec& spec) {
  for (const std::string& model : given.keys()) {
    const double rate = parse_number(given.spelling(model)).value_or(0);
    if (rate <= 0) {
      given.refuse(
          model,
          fmt::format("the minimum for '{:.80}' must be a number above 0, such as 2.5e12", model));
    }
    (*spec.mutable_minimums())[model] = given.number(model).value_or(rate);
  }
}

void read_scheduling(const Section& entry, v1::JobSpec& spec) {
  if (entry.has("repeat")) {
    spec.set_repeat(static_cast<std::uint32_t>(entry.whole_number("repeat", 1, 1'000'000)));
  }
  if (entry.has("timeout")) {
    spec.set_timeout_s(parse_seconds(entry.value("timeout")).value_or(0));
    if (spec.timeout_s() <= 0) {
      entry.expect("timeout", R"(a duration, such as "90s" or "2h")");
    }
  }
  spec.set_exclusive(entry.flag("exclusive"));
  *spec.mutable_devices() = read_choices(entry, "device");
  // The daemon takes a name that it does not know for a device of some other node.
  for (const std::string& name : spec.devices()) {
    if (!name.starts_with("gpu:") &&
        name.find_first_not_of("0123456789abcdefABCDEF-") != std::string::npos) {
      entry.require_known("device", "device", name, {"cpu", "gpu", "all"});
    }
  }
}

v1::JobSpec read_entry(const Section& entry, std::span<const v1::Workload> workloads,
                       bool lenient) {
  entry.allow({"name", "workload", "params", "device", "backend", "platform", "variant", "repeat",
               "timeout", "exclusive", "tags", "minimum"});
  if (!entry.has("workload")) {
    entry.refuse("workload", "this entry names no workload");
  }
  v1::JobSpec spec;
  spec.set_workload(entry.text("workload"));
  spec.set_suite_entry(entry.text("name", spec.workload()));
  const auto workload = std::ranges::find(workloads, spec.workload(), &v1::Workload::name);
  if (lenient && workload == workloads.end()) {
    return spec;
  }
  entry.require_known("workload", "workload", spec.workload(),
                      names_of(workloads, &v1::Workload::name));
  read_parameters(entry.section("params"), *workload, spec);
  read_minimums(entry.section("minimum"), spec);
  read_scheduling(entry, spec);
  const auto& variants = (lenient ? v1::Workload::default_instance() : *workload).variants();
  *spec.mutable_backends() =
      read_choices(entry, "backend", names_of(variants, &v1::Variant::backend));
  *spec.mutable_variants() = read_choices(entry, "variant", names_of(variants, &v1::Variant::name));
  *spec.mutable_platforms() = read_choices(entry, "platform");
  const auto tags = entry.pairs("tags");
  spec.mutable_tags()->insert(tags.begin(), tags.end());
  return spec;
}

std::string name_in(const Section& top) {
  return top.text("name", valid_utf8(top.file().stem().native()));
}

v1::Suite read_entries(const Section& top, std::span<const v1::Workload> workloads, bool lenient) {
  top.allow({"name", "entry"});
  v1::Suite suite;
  suite.set_name(name_in(top));
  if (!top.has("entry")) {
    fail(ErrorKind::invalid_input, "{} has no [[entry]]", top.file().native());
  }
  std::set<std::string> taken;
  for (const Section& entry : top.sections("entry")) {
    const v1::JobSpec& spec = *suite.add_entries() = read_entry(entry, workloads, lenient);
    if (!taken.insert(spec.suite_entry()).second) {
      entry.refuse("", fmt::format("another entry is named '{:.80}'; give this one a name of its "
                                   "own",
                                   spec.suite_entry()));
    }
  }
  return suite;
}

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

bool is_built_in_suite(const std::string& name) { return built_in_suites.contains(name); }

v1::Suite read_suite(const std::string& name_or_path, std::span<const v1::Workload> workloads) {
  // The daemon leaves out the workloads of a built-in suite that it lacks.
  return is_built_in_suite(name_or_path)
             ? read_suite_leniently(name_or_path, workloads)
             : read_entries(Section(suite_file_text(name_or_path), name_or_path), workloads, false);
}

v1::Suite read_suite_leniently(const std::string& name_or_path,
                               std::span<const v1::Workload> workloads) {
  const std::string text = is_built_in_suite(name_or_path)
                               ? std::string(built_in_suites.at(name_or_path))
                               : suite_file_text(name_or_path);
  return read_entries(Section(text, name_or_path), workloads, true);
}

std::string suite_name(const std::string& name_or_path) {
  std::error_code ignored;
  if (!name_or_path.ends_with(".toml") || !std::filesystem::exists(name_or_path, ignored)) {
    return name_or_path;
  }
  return name_in(Section(suite_file_text(name_or_path), name_or_path));
}

}  // namespace benchd
