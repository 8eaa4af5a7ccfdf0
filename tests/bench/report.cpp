#include "tests/bench/report.h"

#include <fmt/core.h>

#include <iostream>

namespace benchd::bench {
namespace {

void print_row(const std::string& what, double measured, const std::string& unit,
               const std::string& verdict) {
  const int decimals = static_cast<int>(measured < 10) + static_cast<int>(measured < 100);
  std::cout << fmt::format("  {:<58} {:>8.{}f} {:<{}}{}\n", what, measured, decimals, unit,
                           verdict.empty() ? 0 : 10, verdict)
            << std::flush;
}

std::string verdict_on(const char* relation, double target, bool met) {
  return fmt::format("target {} {:<7} {}", relation, target, met ? "met" : "MISSED");
}

}  // namespace

void print_heading(const std::string& text) { std::cout << '\n' << text << '\n' << std::flush; }

void print_figure(const std::string& what, double measured, const std::string& unit) {
  print_row(what, measured, unit, "");
}

void print_at_least(const std::string& what, double measured, std::optional<double> target,
                    const std::string& unit) {
  print_row(what, measured, unit, target ? verdict_on(">=", *target, measured >= *target) : "");
}

void print_at_most(const std::string& what, double measured, std::optional<double> target,
                   const std::string& unit) {
  print_row(what, measured, unit, target ? verdict_on("<=", *target, measured <= *target) : "");
}

void print_skipped(const std::string& what, const std::string& reason) {
  std::cout << fmt::format("  {:<58} skipped: {}\n", what, reason) << std::flush;
}

}  // namespace benchd::bench
