#pragma once

#include <exception>

namespace benchd::cpu {

// Calls `work` with each item below `count`, on whichever thread is free. An exception cannot leave
// OpenMP's threads, so one is kept and thrown at the end.
template <typename Count, typename Work>
void share_out(Count count, const Work& work) {
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) if (count > 1)
  for (Count item = 0; item < count; ++item) {
    try {
      work(item);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace benchd::cpu
