#pragma once

#include <string>
#include <vector>

// Highway's targets, under the names that people know them by.
namespace benchd::cpu {

// Those that the kernels were compiled for, and those of them that this CPU runs. Best first.
std::vector<std::string> compiled_instruction_sets();
std::vector<std::string> usable_instruction_sets();

// Makes Highway dispatch to one of the usable sets, or to the best for "auto".
void select_instruction_set(const std::string& name);
std::string selected_instruction_set();

}  // namespace benchd::cpu
