#include "client/session/submission.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>

#include "client/session/files.h"
#include "client/session/follow.h"
#include "client/session/workload_flags.h"
#include "common/error.h"
#include "common/suites/suite_file.h"
#include "common/text/units.h"
#include "common/verdicts/acceptance.h"

namespace benchd::client {
namespace {

// These are not reserved: a workload's parameter of the same name wins.
std::vector<Flag> yielding_flags(const v1::Workload& workload = v1::Workload::default_instance()) {
  std::vector<Flag> flags{
      {"suite", "NAME", "In place of a workload: quick, standard or a TOML file, on every device"},
      {"node", "LIST", "On a hub: the nodes to run on, or all"},
      {"label", "KEY=VALUE", "On a hub: run on the nodes that have this label; may be repeated"},
      {"wait-idle", "", "Hold each job until no other process uses its device"},
      {"suite-name", "NAME", "With a workload: run it as part of this suite, to repeat its job"},
      {"suite-entry", "NAME", "The name of its entry there (default: the workload's)"},
      {"suite-minimum", "MODEL=RATE", "That entry's minimum for a model; may be repeated"},
  };
  std::erase_if(
      flags, [&](const Flag& flag) { return !find_parameter(workload, flag.name).name().empty(); });
  return flags;
}

// Until the workload's flags are known their values pass for operands, and may precede its name.
const v1::Workload& first_known_workload(const Catalogue& catalogue, const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  const auto known =
      std::ranges::find_if(operands, [&](const auto& word) { return catalogue.has(word); });
  return catalogue.find(known == operands.end() ? "" : *known);
}

bool is_given(const Arguments& arguments, const std::string& flag) {
  return arguments.knows(flag) && arguments.has(flag);
}

Command with_yielding_flags(Command command, const v1::Workload& workload) {
  std::ranges::move(yielding_flags(workload), std::back_inserter(command.flags));
  return command;
}

void print_workload_help(const Command& command, const v1::Workload& workload,
                         const std::vector<Flag>& parameters, Console& console) {
  console.print({{"Usage: ", Style::bold},
                 {fmt::format("benchctl {} {} [--PARAMETER VALUE[,VALUE...]]... [FLAGS]",
                              command.name, workload.name())}});
  console.print({});
  make_table_printer(console)->workloads({&workload, 1});
  print_flags("Parameters (every combination of the listed values is run; 128..16k doubles)",
              parameters, console);
  print_flags("Flags", with_yielding_flags(command, workload).flags, console);
  print_flags("Global flags", global_flags(), console);
}

v1::JobSpec read_spec(const Arguments& arguments) {
  v1::JobSpec spec;
  for (const std::string& device : arguments.list("device")) {
    spec.add_devices(device);
  }
  for (const std::string& backend : arguments.list("backend")) {
    spec.add_backends(backend);
  }
  for (const std::string& platform : arguments.list("platform")) {
    spec.add_platforms(platform);
  }
  for (const std::string& variant : arguments.list("variant")) {
    spec.add_variants(variant);
  }
  for (const auto& [key, value] : arguments.pairs("tag")) {
    if (spec.tags().contains(key)) {
      fail(ErrorKind::invalid_input, "--tag {:.80} was given twice", key);
    }
    (*spec.mutable_tags())[key] = value;
  }
  constexpr std::int64_t most = 1'000'000;
  spec.set_repeat(static_cast<std::uint32_t>(arguments.integer("repeat", 1, most).value_or(0)));
  spec.set_priority(static_cast<int>(arguments.integer("priority", -most, most).value_or(0)));
  spec.set_exclusive(arguments.is_on("exclusive"));
  if (const auto timeout = arguments.seconds("timeout")) {
    spec.set_timeout_s(*timeout);
  }
  return spec;
}

std::string read_request_id(const Arguments& arguments) {
  const std::string id = arguments.text("request-id").value_or("");
  return id.empty() ? new_request_id() : id;
}

void read_suite_minimums(const Arguments& arguments, v1::JobSpec& spec) {
  for (const std::string& given : arguments.values("suite-minimum")) {
    const std::size_t sign = given.rfind('=');
    const auto rate = parse_number(given.substr(sign + 1));
    if (sign == std::string::npos || !rate) {
      fail(ErrorKind::invalid_input,
           "--suite-minimum takes MODEL=RATE, such as H100=2.5e12, not '{:.80}'", given);
    }
    (*spec.mutable_minimums())[given.substr(0, sign)] = *rate;
  }
}

// `own` is read with the yielding flags that stand, and `arguments` with the parameters as well.
v1::SubmitJobsRequest read_request(const v1::Workload& workload,
                                   const std::vector<Flag>& parameters, const Arguments& own,
                                   const Arguments& arguments) {
  const auto is_own = [&](const std::string& flag) {
    return own.knows(flag) && arguments.has(flag);
  };
  v1::SubmitJobsRequest request;
  request.set_request_id(read_request_id(arguments));
  v1::JobSpec& spec = *request.mutable_spec() = read_spec(arguments);
  spec.set_wait_idle(is_own("wait-idle") && arguments.is_on("wait-idle"));
  for (const auto& [name, values] : read_parameters(workload, parameters, arguments)) {
    (*spec.mutable_params())[name].mutable_values()->Add(values.begin(), values.end());
  }
  if (is_own("suite-name")) {
    spec.set_suite(arguments.text("suite-name").value_or(""));
    spec.set_suite_entry(is_own("suite-entry") ? arguments.text("suite-entry").value_or("")
                                               : workload.name());
  }
  if (is_own("suite-minimum")) {
    read_suite_minimums(arguments, spec);
  }
  if (spec.suite().empty() ? is_own("suite-entry") || is_own("suite-minimum") : is_own("suite")) {
    fail(ErrorKind::invalid_input,
         "--suite-name goes with a workload, and --suite-entry and --suite-minimum with both");
  }
  if (is_acceptance_suite(spec.suite())) {
    fail(ErrorKind::invalid_input, "one job is no acceptance test; 'benchctl accept' runs that");
  }
  if (is_own("node")) {
    const std::vector<std::string> nodes = arguments.list("node");
    request.mutable_nodes()->Add(nodes.begin(), nodes.end());
  }
  if (is_own("label")) {
    for (const auto& [key, value] : arguments.pairs("label")) {
      if (!request.mutable_node_labels()->insert({key, value}).second) {
        fail(ErrorKind::invalid_input, "--label {:.80} was given twice", key);
      }
    }
  }
  return request;
}

// What may be set for a whole suite: its workloads' parameters that leave the problems as they are.
v1::Workload shared_parameters(const v1::Suite& suite, const Catalogue& catalogue) {
  v1::Workload shared;
  shared.set_name("a suite");
  for (const v1::JobSpec& entry : suite.entries()) {
    for (const v1::Parameter& parameter : catalogue.find(entry.workload()).parameters()) {
      if (parameter.role() != v1::PARAMETER_ROLE_PROBLEM &&
          parameter.type() != v1::PARAMETER_TYPE_FILE &&
          find_parameter(shared, parameter.name()).name().empty()) {
        v1::Parameter& added = *shared.add_parameters() = parameter;
        added.clear_default_values();
      }
    }
  }
  return shared;
}

std::optional<Submission> read_suite_submission(Context& context, const Command& command,
                                                const Arguments& own) {
  v1::Suite suite = read_suite(own.text("suite").value_or(""), context.catalogue().workloads());
  const v1::Workload shared = shared_parameters(suite, context.catalogue());
  const std::vector<Flag> parameters = workload_flags(shared, own);
  if (own.has("help")) {
    print_help(with_yielding_flags(command, {}), context.out());
    print_flags("Parameters, for every entry that has them", parameters, context.out());
    return std::nullopt;
  }
  const Arguments arguments = own.with_flags(parameters);
  arguments.reject_unknown_flags();
  if (!arguments.operands().empty() || arguments.has("relative-to")) {
    fail(ErrorKind::invalid_input, "--suite does not go with '{:.80}'",
         arguments.operands().empty() ? "--relative-to" : arguments.operands().front());
  }
  Submission submission{read_request(shared, parameters, own, arguments), arguments};
  auto& entries = *suite.mutable_entries();
  upload_inputs({entries.pointer_begin(), entries.pointer_end()}, context);
  *submission.request.mutable_suite() = std::move(suite);
  return submission;
}

// `submit spmv A.mtx` and `submit spmv --matrix A.mtx` both mean `--input A.mtx`.
void reject_misplaced_file(const v1::Workload& workload, const std::vector<Flag>& parameters,
                           const Arguments& arguments) {
  const auto file_flag = std::ranges::find_if(parameters, [&](const Flag& flag) {
    return find_parameter(workload, flag.name).type() == v1::PARAMETER_TYPE_FILE;
  });
  if (file_flag == parameters.end() || arguments.has(file_flag->name)) {
    return;
  }
  std::vector<std::string> strays = arguments.operands();
  std::erase(strays, workload.name());
  for (const Flag& flag : parameters) {
    const v1::Parameter& parameter = find_parameter(workload, flag.name);
    for (const std::string& value : arguments.values(flag.name)) {
      if (parameter.type() == v1::PARAMETER_TYPE_CHOICE && value.find('.') != std::string::npos &&
          std::ranges::count(parameter.choices(), value) == 0) {
        strays.push_back(value);
      }
    }
  }
  for (const std::string& word : strays) {
    if (std::error_code error; std::filesystem::is_regular_file(word, error)) {
      fail(ErrorKind::invalid_input, "to give {} a file, write: --{} {}", workload.name(),
           file_flag->name, shell_word(word));
    }
  }
}

std::optional<Submission> read_workload_submission(Context& context, const Command& command,
                                                   const v1::Workload& workload,
                                                   const Arguments& own) {
  const std::vector<Flag> parameters = workload_flags(workload, own);
  if (own.has("help")) {
    print_workload_help(command, workload, parameters, context.out());
    return std::nullopt;
  }
  const Arguments arguments = own.with_flags(parameters);
  arguments.reject_unknown_flags();
  reject_misplaced_file(workload, parameters, arguments);
  check_usage(command, arguments);
  if (arguments.operands().front() != workload.name()) {
    fail(ErrorKind::invalid_input, "name the workload before its parameters");
  }
  Submission submission{read_request(workload, parameters, own, arguments), arguments,
                        read_relative_to(arguments, workload)};
  submission.request.mutable_spec()->set_workload(workload.name());
  upload_inputs({submission.request.mutable_spec()}, context);
  return submission;
}

// Takes sha256:HASH or NAME@sha256:HASH, and puts the hash in its place. False for a path.
bool name_stored_input(std::string& value, v1::JobSpec& spec) {
  constexpr std::string_view mark = "sha256:";
  const std::size_t start = value.rfind(mark);
  if (std::error_code error; start == std::string::npos || (start > 0 && value[start - 1] != '@') ||
                             std::filesystem::exists(value, error)) {
    return false;
  }
  const std::string hash = value.substr(start + mark.size());
  if (hash.size() != 64 || hash.find_first_not_of("0123456789abcdef") != std::string::npos) {
    fail(ErrorKind::invalid_input,
         "'{:.200}' is no file, and a stored input needs all 64 digits of its SHA-256", value);
  }
  if (start > 1) {
    (*spec.mutable_input_names())[hash] = valid_utf8(value.substr(0, start - 1));
  }
  value = hash;
  return true;
}

}  // namespace

std::string new_request_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

void upload_inputs(const std::vector<v1::JobSpec*>& specs, Context& context) {
  std::vector<std::pair<v1::JobSpec*, std::string*>> uses;
  std::map<std::string, InputFile> files;
  for (v1::JobSpec* spec : specs) {
    const v1::Workload& workload = context.catalogue().find(spec->workload());
    for (auto& [name, given] : *spec->mutable_params()) {
      if (find_parameter(workload, name).type() != v1::PARAMETER_TYPE_FILE) {
        continue;
      }
      const std::uint64_t limit_bytes = context.client().node().limits().upload_bytes();
      for (std::string& path : *given.mutable_values()) {
        if (!name_stored_input(path, *spec)) {
          files.try_emplace(path, path, limit_bytes);
          uses.emplace_back(spec, &path);
        }
      }
    }
  }
  std::map<std::string, std::string> hashes;
  for (auto& [path, file] : files) {
    hashes[path] = file.upload(context.client());
  }
  for (const auto& [spec, value] : uses) {
    (*spec->mutable_input_names())[hashes.at(*value)] = files.at(*value).name();
    *value = hashes.at(*value);
  }
}

std::vector<Flag> submission_flags() {
  return {
      {"device", "LIST", "cpu, gpu, gpu:N, an id, or all (default: the first GPU, else the CPU)"},
      {"backend", "LIST", "Back ends, or all (default: the first of cuda, cpu and opencl)"},
      {"platform", "LIST", "OpenCL platforms by part of their name, or all (default: the first)"},
      {"variant", "LIST", "Variants, or all (default: the workload's own)"},
      {"param", "NAME=VALUE", "A parameter's value, taken literally; may be repeated"},
      {"repeat", "N", "Independent, interleaved runs of every case"},
      relative_to_flag(),
      {"tag", "KEY=VALUE", "A label to store with the results; may be repeated"},
      {"priority", "N", "Higher runs first (default: 0)"},
      {"exclusive", "", "Keep every other job off the node meanwhile"},
      {"timeout", "TIME", "End a job that has run this long, such as 90s or 2h"},
      {"request-id", "ID", "Submitting again with this id gives the same jobs, not new ones"},
  };
}

std::optional<Submission> read_submission(Context& context, const Command& command,
                                          const Arguments& first_reading) {
  if (first_reading.operands().empty() && first_reading.has("help")) {
    print_help(with_yielding_flags(command, {}), context.out());
    context.out().print_text(fmt::format(
        "\n'benchctl {} WORKLOAD --help' adds that workload's parameters.", command.name));
    return std::nullopt;
  }
  const auto read_own_flags = [&] {
    return first_reading.with_flags(
        first_reading.operands().empty()
            ? yielding_flags()
            : yielding_flags(first_known_workload(context.catalogue(), first_reading)));
  };
  Arguments own = read_own_flags();
  if (is_given(own, "node") || is_given(own, "label")) {
    context.learn_workloads_of(is_given(own, "node") ? own.list("node")
                                                     : std::vector<std::string>{"all"});
    own = read_own_flags();
  }
  if (is_given(own, "suite")) {
    return read_suite_submission(context, command, own);
  }
  if (own.operands().empty()) {
    fail(ErrorKind::invalid_input,
         "name a workload to submit, or a --suite; 'benchctl workloads' lists them");
  }
  const Catalogue& catalogue = context.catalogue();
  const v1::Workload& known = first_known_workload(catalogue, own);
  if (const std::string& word = own.operands().front();
      known.name().empty() && (is_built_in_suite(word) || word.ends_with(".toml"))) {
    fail(ErrorKind::invalid_input, "to run a suite, write: --suite {}{}", shell_word(word),
         is_built_in_suite(word) ? "" : "; a workload's definition goes to 'benchctl run'");
  }
  // One whose definition is faulty declares nothing, and its flags would merely be unknown.
  if (known.parameters().empty() && known.variants_size() == 1 &&
      !known.variants(0).unavailable_reason().empty()) {
    fail(ErrorKind::invalid_input, "cannot run {}: {}", known.name(),
         known.variants(0).unavailable_reason());
  }
  return read_workload_submission(
      context, command, known.name().empty() ? catalogue.require(own.operands().front()) : known,
      own);
}

}  // namespace benchd::client
