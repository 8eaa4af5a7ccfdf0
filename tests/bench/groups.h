#pragma once

// Each group of rows is defined in the file of its name.
namespace benchd::bench {

void bench_nbody();

}  // namespace benchd::bench
