// A worker with a CPU and two GPUs that compute nothing. Its one workload, `fake`, behaves or
// misbehaves as its parameters say, and writes what it does in a journal that tests read.

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <thread>

#include "benchd/v1/worker.pb.h"
#include "common/model/json.h"
#include "common/model/worker_protocol.h"
#include "common/os/process.h"

namespace benchd::e2e {
namespace {

constexpr std::string_view description = R"({"description": {
  "protocol_version": 1, "backend": "fake", "harness_revision": 1,
  "devices": [
    {"locator": "cpu", "kind": "DEVICE_KIND_CPU", "model": "Fake CPU", "backend": {"name": "fake"},
     "spec": {"compute_units": 2, "memory_bytes": 1073741824}},
    {"locator": "gpu0", "kind": "DEVICE_KIND_GPU", "model": "Fake GPU", "backend": {"name": "fake"},
     "uuid": "aaaaaaaa-0000-0000-0000-000000000000", "pci_address": "0000:01:00.0",
     "spec": {"memory_bytes": 1073741824}},
    {"locator": "gpu1", "kind": "DEVICE_KIND_GPU", "model": "Fake GPU", "backend": {"name": "fake"},
     "uuid": "bbbbbbbb-0000-0000-0000-000000000000", "pci_address": "0000:02:00.0",
     "spec": {"memory_bytes": 1073741824}}],
  "workloads": [{
    "name": "fake", "description": "Does as it is told", "problem_version": 1,
    "default_variant": "fast", "baseline_variant": "slow",
    "variants": [{"name": "slow", "backend": "fake"}, {"name": "fast", "backend": "fake"},
                 {"name": "absent", "backend": "fake", "unavailable_reason": "libabsent is missing"}],
    "metrics": [{"name": "things_per_s", "unit": "things/s",
                 "direction": "DIRECTION_HIGHER_IS_BETTER"}],
    "parameters": [
      {"name": "act", "type": "PARAMETER_TYPE_CHOICE", "role": "PARAMETER_ROLE_PROBLEM",
       "description": "What to do", "default_values": ["succeed"],
       "choices": ["succeed", "invalid", "crash", "quit", "hang", "fork", "rubbish", "long-line",
                   "flood", "linger", "wait", "soak", "bad-soak"]},
      {"name": "size", "type": "PARAMETER_TYPE_INTEGER", "role": "PARAMETER_ROLE_PROBLEM",
       "description": "KiB of memory, and ms of reported time", "default_values": ["1"],
       "minimum": 1, "maximum": 1000000000},
      {"name": "offset", "type": "PARAMETER_TYPE_REAL", "role": "PARAMETER_ROLE_PROBLEM",
       "description": "Comes back as an output", "default_values": ["0"]},
      {"name": "input", "type": "PARAMETER_TYPE_FILE", "role": "PARAMETER_ROLE_PROBLEM",
       "description": "Its size comes back as an output"},
      {"name": "label", "type": "PARAMETER_TYPE_TEXT", "role": "PARAMETER_ROLE_PROBLEM",
       "description": "Names the case in the log and the journal", "default_values": ["case"]},
      {"name": "save", "type": "PARAMETER_TYPE_BOOLEAN", "role": "PARAMETER_ROLE_MEASUREMENT",
       "description": "Keep the input, or else the label", "default_values": ["false"]},
      {"name": "duration", "type": "PARAMETER_TYPE_DURATION", "role": "PARAMETER_ROLE_MEASUREMENT",
       "description": "Makes it a soak, though no longer"},
      {"name": "dir", "type": "PARAMETER_TYPE_TEXT", "role": "PARAMETER_ROLE_MEASUREMENT",
       "description": "Holds the journal; `wait` ends when LABEL.go appears there"}]}]}})";

void emit_text(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(worker_protocol::event_descriptor, text.data(), text.size());
    if (written < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write an event");
    }
    text.remove_prefix(static_cast<std::size_t>(written));
  }
}

template <typename Fill>
void emit(const Fill& fill) {
  v1::WorkerEvent event;
  fill(event);
  emit_text(to_json_line(event));
}

// FAKE_HARDWARE names a folder. It is then the default of `dir`, DEVICE.counters there holds a
// device's counters as JSON, and the workload is offered as memtest and burn too.
void add_counters(v1::WorkerDescription& offer) {
  for (v1::WorkerDevice& device : *offer.mutable_devices()) {
    if (std::ifstream file(environment_text("FAKE_HARDWARE") + "/" + device.locator() +
                           ".counters");
        file) {
      parse_json(std::string(std::istreambuf_iterator<char>(file), {}), *device.mutable_counters());
    }
  }
}

void add_hardware(const std::string& folder, v1::WorkerDescription& offer) {
  v1::Workload& fake = *offer.mutable_workloads(0);
  fake.mutable_parameters()->rbegin()->add_default_values(folder);
  for (const char* name : {"memtest", "burn"}) {
    v1::Workload& copy = *offer.add_workloads() = fake;
    copy.set_name(name);
    v1::Parameter& bytes = *copy.add_parameters();
    bytes.set_name("bytes");
    bytes.set_type(v1::PARAMETER_TYPE_SIZE);
    bytes.set_role(v1::PARAMETER_ROLE_PROBLEM);
  }
  add_counters(offer);
}

v1::WorkerDescription described() {
  v1::WorkerEvent event;
  parse_json(description, event);
  if (std::getenv("FAKE_WITHOUT_GPUS") != nullptr) {
    event.mutable_description()->mutable_devices()->DeleteSubrange(1, 2);
  }
  if (const std::string folder = environment_text("FAKE_HARDWARE"); !folder.empty()) {
    add_hardware(folder, *event.mutable_description());
  }
  return event.description();
}

void plan(const v1::WorkerRequest& request) {
  const v1::Workload workload = described().workloads(0);
  for (int index = 0; index < request.cases_size(); ++index) {
    emit([&](v1::WorkerEvent& event) {
      v1::PlannedCase& planned = *event.mutable_planned();
      planned.set_request_index(index);
      *planned.mutable_resolved() = request.cases(index);
      auto& params = *planned.mutable_resolved()->mutable_params();
      for (const v1::Parameter& parameter : workload.parameters()) {
        if (!parameter.default_values().empty()) {
          params.insert({parameter.name(), parameter.default_values(0)});
        }
      }
      planned.set_device_bytes(std::stoull(params.at("size")) << 10);
    });
  }
}

[[noreturn]] void hang() {
  std::signal(SIGTERM, SIG_IGN);
  while (true) {
    ::pause();
  }
}

void emit_progress(double fraction) {
  emit([&](v1::WorkerEvent& event) {
    event.mutable_progress()->set_stage("pretending");
    event.mutable_progress()->set_fraction(fraction);
  });
}

// About 100 MB of live events.
void flood() {
  v1::WorkerEvent event;
  event.mutable_progress()->set_stage(std::string(4000, 'x'));
  const std::string line = to_json_line(event);
  for (int i = 0; i < 25'000; ++i) {
    emit_text(line);
  }
}

// A point for each of 5,000 seconds, one of them hot.
void soak(bool goes_wrong) {
  constexpr int seconds = 5000;
  for (int second = 1; second <= seconds; ++second) {
    emit([&](v1::WorkerEvent& event) {
      v1::TimelinePoint& point = *event.mutable_timeline_point();
      point.set_time_s(second);
      point.set_rate(100);
      point.set_temperature_c(second == 1234 ? 95 : 60);
    });
  }
  emit([&](v1::WorkerEvent& event) {
    v1::LaunchChecks& launches = *event.mutable_validation_so_far()->mutable_launches();
    launches.set_checked(seconds);
    launches.set_wrong(goes_wrong ? 2 : 0);
  });
}

class FakeCase {
 public:
  FakeCase(const v1::WorkerRequest& request, int index)
      : request_(request), case_(request.cases(index)) {}

  void run() const {
    std::cout << "running " << param("label") << '\n' << std::flush;
    record("start", ::getpid());
    act(param("act"));
    if (param("save") == "true") {
      save(param("input").empty() ? param("label") : input());
    }
    record("end", ::getpid());
    emit([&](v1::WorkerEvent& event) {
      *event.mutable_result() = result();
      event.mutable_result()->MergeFrom(overrides());
    });
  }

 private:
  std::string param(const std::string& name) const {
    return case_.params().contains(name) ? case_.params().at(name) : "";
  }

  // A number in DEVICE.slowdown, beside the journal, multiplies the time that is reported.
  double slowdown() const {
    double factor = 1;
    if (!param("dir").empty()) {
      std::ifstream(param("dir") + "/" + request_.device().locator() + ".slowdown") >> factor;
    }
    return factor;
  }

  // JSON in DEVICE.result, beside the journal, is merged into the result.
  v1::Result overrides() const {
    v1::Result given;
    std::ifstream file(param("dir") + "/" + request_.device().locator() + ".result");
    if (!param("dir").empty() && file) {
      parse_json(std::string(std::istreambuf_iterator<char>(file), {}), given);
    }
    return given;
  }

  std::string input() const {
    const int descriptor = request_.inputs().at(param("input")).fd();
    std::string contents(static_cast<std::size_t>(::lseek(descriptor, 0, SEEK_END)), '\0');
    contents.resize(
        static_cast<std::size_t>(::pread(descriptor, contents.data(), contents.size(), 0)));
    return contents;
  }

  // Lines are appended whole, so their order is the order of events across all workers.
  void record(std::string_view what, pid_t pid) const {
    if (!param("dir").empty()) {
      std::ofstream(param("dir") + "/journal", std::ios::app)
          << fmt::format("{} {} {} {}\n", what, request_.device().locator(), pid, param("label"));
    }
  }

  void act(const std::string& how) const {
    using namespace std::chrono_literals;
    if (how == "crash") {
      const rlimit no_core{};
      ::setrlimit(RLIMIT_CORE, &no_core);
      std::signal(SIGSEGV, SIG_DFL);  // or a sanitizer would report it
      std::raise(SIGSEGV);
    } else if (how == "quit") {
      ::_exit(0);
    } else if (how == "hang") {
      hang();
    } else if (how == "fork") {
      std::signal(SIGTERM, SIG_IGN);
      if (const pid_t child = ::fork(); child > 0) {
        record("child", child);
      }
      hang();
    } else if (how == "rubbish") {
      emit_text("\x1b[31m\xff this is not JSON\n");
    } else if (how == "long-line") {
      emit_text(std::string(2 * worker_protocol::max_line_bytes, 'x'));
      hang();
    } else if (how == "flood") {
      flood();
    } else if (how.ends_with("soak")) {
      soak(how == "bad-soak");
      act("wait");
    } else if (how == "linger") {
      std::this_thread::sleep_for(50ms);  // long enough for a wrongly started rival to show
    } else if (how == "wait") {
      while (!std::filesystem::exists(param("dir") + "/" + param("label") + ".go")) {
        emit_progress(0.5);
        std::this_thread::sleep_for(10ms);
      }
    }
  }

  static void save(std::string_view contents) {
    constexpr std::size_t chunk_bytes = 1 << 18;
    for (std::size_t start = 0; start < contents.size(); start += chunk_bytes) {
      emit([&](v1::WorkerEvent& event) {
        event.mutable_artifact()->set_name("saved.bin");
        event.mutable_artifact()->set_data(std::string(contents.substr(start, chunk_bytes)));
      });
    }
  }

  v1::Result result() const {
    v1::Result made;
    made.set_regime(param("duration").empty() ? v1::REGIME_BURST : v1::REGIME_SUSTAINED);
    const bool valid = param("act") != "invalid";
    v1::Check& check = *made.mutable_validation()->add_checks();
    check.set_name("answer");
    check.set_error(valid ? 0 : 1);
    check.set_tolerance(0.5);
    check.set_passed(valid);
    if (!valid) {
      made.set_status(v1::RESULT_STATUS_INVALID);
      made.set_error("the answer is wrong");
      return made;
    }
    made.set_status(v1::RESULT_STATUS_OK);
    const double seconds =
        std::stod(param("size")) * (case_.variant() == "slow" ? 4e-3 : 1e-3) * slowdown();
    made.mutable_timing()->set_median_s(seconds);
    made.mutable_timing()->set_min_s(seconds);
    made.mutable_timing()->set_sample_count(1);
    made.mutable_timing()->set_batch_size(1);
    made.mutable_samples()->add_seconds(seconds);
    (*made.mutable_metrics())["things_per_s"] = 1 / seconds;
    (*made.mutable_outputs())["offset"] = std::stod(param("offset"));
    if (!param("input").empty()) {
      (*made.mutable_outputs())["input_bytes"] = static_cast<double>(input().size());
    }
    return made;
  }

  const v1::WorkerRequest& request_;
  const v1::Case& case_;
};

void serve(std::string_view verb) {
  if (verb == "describe") {
    emit([](v1::WorkerEvent& event) { *event.mutable_description() = described(); });
    return;
  }
  v1::WorkerRequest request;
  parse_json(std::string(std::istreambuf_iterator<char>(std::cin), {}), request);
  if (verb == "counters") {
    emit([&](v1::WorkerEvent& event) {
      *event.mutable_description()->mutable_devices() = request.devices();
      add_counters(*event.mutable_description());
    });
    return;
  }
  if (verb == "plan") {
    plan(request);
    return;
  }
  for (int index = 0; index < request.cases_size(); ++index) {
    emit([&](v1::WorkerEvent& event) { event.set_started(index); });
    FakeCase(request, index).run();
  }
}

}  // namespace
}  // namespace benchd::e2e

int main(int argc, char** argv) {
  try {
    benchd::e2e::serve(argc == 2 ? argv[1] : "");
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
