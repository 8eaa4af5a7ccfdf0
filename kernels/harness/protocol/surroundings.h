#pragma once

namespace benchd::harness {

// Gives the drivers that a worker loads what they take for granted: a cache folder that they can
// write, and a C++ runtime no older than the system's. For the second it may start the program
// anew.
void prepare_for_drivers(char** argv);

}  // namespace benchd::harness
