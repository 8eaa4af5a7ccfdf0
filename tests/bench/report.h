#pragma once

#include <optional>
#include <string>

// Prints each figure, as it is measured, beside its target.
namespace benchd::bench {

void print_heading(const std::string& text);
void print_figure(const std::string& what, double measured, const std::string& unit);
// Without a target, as on a device that has none, the figure is printed alone.
void print_at_least(const std::string& what, double measured, std::optional<double> target,
                    const std::string& unit);
void print_at_most(const std::string& what, double measured, std::optional<double> target,
                   const std::string& unit);
void print_skipped(const std::string& what, const std::string& reason);

}  // namespace benchd::bench
