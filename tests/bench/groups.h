#pragma once

// Each group of rows is defined in the file of its name.
namespace benchd::bench {

void bench_nbody();
void bench_roofline_cpu();
void bench_roofline_gpu();
void bench_roofline_sweep();

}  // namespace benchd::bench
