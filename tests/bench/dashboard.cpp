// The browser is driven by tests/web/bench.js, which says how each figure is taken.

#include <fmt/core.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <sstream>
#include <string>

#include "common/error.h"
#include "tests/bench/groups.h"
#include "tests/bench/report.h"
#include "tests/bench/synthetic_lab.h"
#include "tests/e2e/support/daemon.h"

namespace benchd::bench {
namespace {

constexpr int web_script_skipped = 77;

e2e::Outcome run_web_script(const e2e::Words& words) {
  e2e::Words command{BENCHD_WEB_SCRIPT};
  command.insert(command.end(), words.begin(), words.end());
  return e2e::Process({.words = command}).wait(std::chrono::minutes(20));
}

std::map<std::string, double> measure_dashboard() {
  // The benchmarks that it runs add results.
  const e2e::TemporaryDirectory copy;
  std::filesystem::copy(lab_state_directory(), copy.path(),
                        std::filesystem::copy_options::recursive);
  const e2e::Outcome outcome = run_web_script({"bench", e2e::installed(""), copy.path()});
  if (outcome.status != 0) {
    fail(ErrorKind::internal, "tests/web/bench.js failed: {}", outcome.err);
  }
  std::map<std::string, double> figures;
  std::istringstream lines(outcome.out);
  for (std::string name; lines >> name;) {
    lines >> figures[name];
  }
  return figures;
}

}  // namespace

void bench_dashboard() {
  print_heading(fmt::format("the dashboard, on {} nights of a lab of {} nodes", lab_night_count(),
                            lab_node_count));
  if (!std::filesystem::exists(BENCHD_WEB_SCRIPT)) {
    print_skipped("the dashboard", "it needs the source tree");
    return;
  }
  if (const e2e::Outcome tools = run_web_script({}); tools.status == web_script_skipped) {
    print_skipped("the dashboard", tools.err.substr(0, tools.err.find('\n')));
    return;
  }
  const std::map<std::string, double> figures = measure_dashboard();
  print_at_most("first chart of Compare", figures.at("compare_s"), 1, "s");
  print_at_most("first chart of a device", figures.at("device_s"), 1, "s");
  print_figure("verdicts of the fleet", figures.at("fleet_s"), "s");
  print_figure("CPU time of an open page, in browser and daemon", figures.at("core_percent"),
               "% of a core");
  print_at_most("nbody's median time with a page open, over that without",
                figures.at("slowdown_percent"), 2, "% more");
}

}  // namespace benchd::bench
