#pragma once

#include <cstddef>
#include <future>

namespace benchd {

// Calls work(begin, end) for each half of [0, count), on two threads where it can have another.
template <typename Work>
void in_halves(std::size_t count, const Work& work) {
  std::future<void> upper = std::async([&] { work(count / 2, count); });
  work(std::size_t{0}, count / 2);
  upper.get();
}

}  // namespace benchd
