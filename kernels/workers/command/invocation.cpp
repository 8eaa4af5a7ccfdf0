#include "kernels/workers/command/invocation.h"

#include <re2/re2.h>

#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <set>
#include <sstream>

#include "common/error.h"
#include "common/text/words.h"
#include "kernels/workers/command/arguments.h"
#include "kernels/workers/command/opencl_place.h"
#include "kernels/workers/command/scratch.h"

namespace benchd::command {
namespace {

std::string placeholder_value(const Task& task, const harness::Parameters& params,
                              const std::string& name) {
  const v1::WorkerDevice& device = task.request.device();
  if (const OwnParameter* own = find_own_parameter(task.definition, name)) {
    return own->declared.type() == v1::PARAMETER_TYPE_FILE
               ? fmt::format("/dev/fd/{}", task.request.inputs().at(params.text(name)).fd())
               : spell_argument(*own, params.text(name));
  }
  if (name.starts_with("opencl.")) {
    const OpenclPlace place = find_opencl_place(device);
    return std::to_string(name == "opencl.platform" ? place.platform : place.device);
  }
  const std::map<std::string, std::string> facts{{"folder", task.definition.file.parent_path()},
                                                 {"cpus", std::to_string(task.cpus)},
                                                 {"device.uuid", device.uuid()},
                                                 {"device.pci_address", device.pci_address()}};
  if (facts.at(name).empty()) {
    fail(ErrorKind::unsupported, "the command needs {{{}}}, and {} has none", name, device.model());
  }
  return facts.at(name);
}

// With a loader of its own, the command could take our indices for another device.
void preload_opencl_loader(Invocation& invocation) {
  const std::string loader = opencl_loader_path();
  if (loader.find_first_of(" :") != std::string::npos) {
    fail(ErrorKind::unsupported, "cannot preload {}; move benchd to a path with no space or colon",
         loader);
  }
  const char* inherited = std::getenv("LD_PRELOAD");
  invocation.environment.try_emplace("LD_PRELOAD", inherited == nullptr ? "" : inherited)
      .first->second += " " + loader;
}

Printed run_in(const Scratch& scratch, Invocation& invocation,
               const std::function<void()>& heartbeat) {
  if (invocation.directory.empty()) {
    invocation.directory = scratch.path();
  }
  invocation.environment.try_emplace("TMPDIR", scratch.path());
  return run_process(invocation, heartbeat);
}

std::vector<std::string> lines_printed_by(Invocation invocation) {
  std::istringstream text(valid_utf8(run_in(Scratch(), invocation, [] {}).out));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    lines.push_back(boost::trim_copy(line));
  }
  return lines;
}

}  // namespace

Invocation invocation_for(const Task& task, const harness::Parameters& params) {
  const Definition& definition = task.definition;
  bool uses_opencl_indices = false;
  const auto fill = [&](const std::string& text) {
    return fill_placeholders(text, [&](const std::string& name, const std::string& /*before*/) {
      uses_opencl_indices = uses_opencl_indices || name.starts_with("opencl.");
      return placeholder_value(task, params, name);
    });
  };
  Invocation invocation{.words = {task.program.path},
                        .directory = definition.directory,
                        .timeout_s = definition.timeout_s};
  for (std::size_t index = 1; index < definition.command.size(); ++index) {
    // A flag that is off leaves no argument.
    if (std::string word = fill(definition.command[index]);
        !word.empty() || definition.command[index].empty()) {
      invocation.words.push_back(std::move(word));
    }
  }
  for (const auto& [name, value] : definition.environment) {
    invocation.environment[name] = fill(value);
  }
  if (uses_opencl_indices) {
    preload_opencl_loader(invocation);
  }
  // A decimal comma would cut a number short.
  invocation.environment.try_emplace("LC_ALL", "C.UTF-8");
  if (const v1::WorkerDevice& device = task.request.device(); definition.backend == "cuda") {
    invocation.environment["CUDA_VISIBLE_DEVICES"] =
        (device.parent_uuid().empty() ? "GPU-" : "MIG-") + device.uuid();
  }
  return invocation;
}

std::vector<std::string> list_benchmarks(Invocation invocation) {
  constexpr double longest_listing_s = 30;
  invocation.words.emplace_back("--benchmark_list_tests=true");
  invocation.timeout_s = longest_listing_s;
  const std::vector<std::string> listed = lines_printed_by(invocation);
  // What it prints when nothing matches is no name, but a banner or the like.
  std::set<std::string> seen;
  invocation.words.emplace_back("--benchmark_filter=^$");
  try {
    const std::vector<std::string> banner = lines_printed_by(invocation);
    seen.insert(banner.begin(), banner.end());
  } catch (const Error&) {
    seen.clear();  // a main() of its own may treat that as a failure
  }
  std::vector<std::string> names;
  for (const std::string& line : listed) {
    if (!line.empty() && seen.insert(line).second) {
      names.push_back(line);
    }
  }
  return names;
}

RunOutput run_once(Invocation invocation, const std::string& benchmark,
                   const std::function<void()>& heartbeat) {
  constexpr std::size_t max_json_bytes = std::size_t{16} << 20;
  const Scratch scratch;
  const std::filesystem::path json = scratch.path() / "benchmark.json";
  if (!benchmark.empty()) {
    // The filter is a POSIX extended expression, in which no other character may be escaped.
    std::string quoted = benchmark;
    RE2::GlobalReplace(&quoted, R"([.\[\\()*+?{|^$])", R"(\\\0)");
    invocation.words.insert(
        invocation.words.end(),
        {fmt::format("--benchmark_filter=^{}$", quoted), "--benchmark_out=" + json.native(),
         "--benchmark_out_format=json", "--benchmark_report_aggregates_only=false"});
  }
  const Printed printed = run_in(scratch, invocation, heartbeat);
  const bool has_json = !benchmark.empty() && std::filesystem::exists(json);
  return {.printed = printed.out + '\n' + printed.err,
          .google_benchmark_json = has_json ? read_small_file(json, max_json_bytes) : "",
          .wall_s = printed.wall_s};
}

}  // namespace benchd::command
