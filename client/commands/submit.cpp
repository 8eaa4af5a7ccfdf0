#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "client/commands/command.h"
#include "client/follow.h"
#include "client/interrupt.h"
#include "client/upload.h"
#include "client/workload_flags.h"
#include "common/error.h"

namespace benchd::client {
namespace {

// Until the workload's flags are known their values pass for operands, and may precede its name.
const v1::Workload& named_workload(const Catalogue& catalogue, const Arguments& arguments) {
  const std::vector<std::string>& operands = arguments.operands();
  const auto known =
      std::ranges::find_if(operands, [&](const auto& word) { return catalogue.has(word); });
  return catalogue.require(known == operands.end() ? operands.front() : *known);
}

void print_workload_help(const v1::Workload& workload, const std::vector<Flag>& parameters,
                         Console& console) {
  console.print({{"Usage: ", Style::bold},
                 {fmt::format("benchctl submit {} [--PARAMETER VALUE[,VALUE...]]... [FLAGS]",
                              workload.name())}});
  console.print({});
  make_table_printer(console)->workloads({&workload, 1});
  print_flags("Parameters (every combination of the listed values is run)", parameters, console);
  print_flags("Flags", submit_command().flags, console);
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

// Puts the parameters in the spec, each file as the hash that uploading it gave.
void add_parameters(const std::map<std::string, std::vector<std::string>>& parameters,
                    const v1::Workload& workload, Client& client, v1::JobSpec& spec) {
  const auto is_file = [&](const std::string& name) {
    return find_parameter(workload, name).type() == v1::PARAMETER_TYPE_FILE;
  };
  std::map<std::string, InputFile> files;
  for (const auto& [name, values] : parameters) {
    if (is_file(name)) {
      const std::uint64_t limit_bytes = client.node().limits().upload_bytes();
      for (const std::string& path : values) {
        files.try_emplace(path, path, limit_bytes);
      }
    }
  }
  std::map<std::string, std::string> hashes;
  for (auto& [path, file] : files) {
    hashes[path] = file.upload(client);
    (*spec.mutable_input_names())[hashes[path]] = file.name();
  }
  for (const auto& [name, values] : parameters) {
    for (const std::string& value : values) {
      (*spec.mutable_params())[name].add_values(is_file(name) ? hashes.at(value) : value);
    }
  }
}

std::string read_request_id(const Arguments& arguments) {
  if (const auto id = arguments.text("request-id"); id && !id->empty()) {
    return *id;
  }
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

ExitStatus submit_workload(Context& context, const v1::Workload& workload,
                           const std::vector<Flag>& parameter_flags, const Arguments& arguments) {
  v1::SubmitJobsRequest request;
  request.set_request_id(read_request_id(arguments));
  v1::JobSpec& spec = *request.mutable_spec();
  spec = read_spec(arguments);
  spec.set_workload(workload.name());
  const bool detach = arguments.is_on("detach");
  const auto relative_to = read_relative_to(arguments, workload);
  add_parameters(read_parameters(workload, parameter_flags, arguments), workload, context.client(),
                 spec);

  const ExitOnInterrupt unsure("Interrupted; the job may have been queued all the same. See: " +
                               context.command_line("jobs", {}));
  const v1::SubmitJobsResponse reply = context.client().submit_jobs(request);
  for (const std::string& note : reply.notes()) {
    context.note("Note: " + note, Style::caution);
  }
  const std::vector<v1::Job> jobs(reply.jobs().begin(), reply.jobs().end());
  if (detach) {
    context.printer().submitted(jobs);
    return ExitStatus::success;
  }
  return follow_jobs(context, jobs, WhileRunning::show_progress, relative_to);
}

ExitStatus run_submit(Context& context, const Arguments& first_reading) {
  if (first_reading.operands().empty()) {
    if (!first_reading.has("help")) {
      fail(ErrorKind::invalid_input, "name a workload to submit; 'benchctl workloads' lists them");
    }
    print_help(submit_command(), context.out());
    context.out().print_text(
        "\n'benchctl submit WORKLOAD --help' adds that workload's parameters.");
    return ExitStatus::success;
  }
  const v1::Workload& workload = named_workload(context.catalogue(), first_reading);
  const std::vector<Flag> parameter_flags = workload_flags(workload, first_reading);
  if (first_reading.has("help")) {
    print_workload_help(workload, parameter_flags, context.out());
    return ExitStatus::success;
  }
  const Arguments arguments = first_reading.with_flags(parameter_flags);
  check_usage(submit_command(), arguments);
  if (arguments.operands().front() != workload.name()) {
    fail(ErrorKind::invalid_input, "name the workload before its parameters");
  }
  return submit_workload(context, workload, parameter_flags, arguments);
}

}  // namespace

Command submit_command() {
  return {
      .name = "submit",
      .summary = "Run a workload and print its results",
      .operands = {"WORKLOAD", 1, 1},
      .flags =
          {
              {"device", "LIST",
               "cpu, gpu, gpu:N, an id, or all (default: the first GPU, else the CPU)"},
              {"backend", "LIST", "Back ends, or all (default: the first of cuda, cpu and opencl)"},
              {"platform", "LIST",
               "OpenCL platforms by part of their name, or all (default: the first)"},
              {"variant", "LIST", "Variants, or all (default: the workload's own)"},
              {"param", "NAME=VALUE", "A parameter's value, taken literally; may be repeated"},
              {"repeat", "N", "Independent, interleaved runs of every case"},
              relative_to_flag(),
              {"tag", "KEY=VALUE", "A label to store with the results; may be repeated"},
              {"priority", "N", "Higher runs first (default: 0)"},
              {"exclusive", "", "Keep every other job off the node meanwhile"},
              {"timeout", "TIME", "End a job that has run this long, such as 90s or 2h"},
              {"detach", "", "Print the job ids and return at once"},
              {"request-id", "ID",
               "Submitting again with this id gives the same jobs, not new ones"},
          },
      .learns_flags = true,
      .run = run_submit,
  };
}

}  // namespace benchd::client
