#include "kernels/workloads/spmv/variant.h"

#include <algorithm>

#include "common/model/statistics.h"

namespace benchd::spmv {

std::size_t Setup::length(Slot slot) const {
  switch (slot) {
    case Slot::x:
      return matrix.padded_columns();
    case Slot::v:
      return matrix.padded_rows();
    case Slot::b:
    case Slot::r:
    case Slot::p:
    case Slot::t:
      return task == Task::multiply ? 0 : matrix.padded_rows();
    case Slot::diagonal:
    case Slot::p_hat:
    case Slot::r_hat:
      return task == Task::solve_preconditioned ? matrix.padded_rows() : 0;
    case Slot::coefficients:
      return task == Task::multiply ? 0 : coefficient_count;
  }
  return 0;
}

bool Trial::is_fastest(const harness::Launch& product) {
  constexpr double margin = 0.99;
  constexpr double batch_s = 2e-4;
  const auto time = [&](int launches) {
    if (is_cold_) {
      device_.evict_caches();
    }
    return device_.time([&] {
      for (int i = 0; i < launches; ++i) {
        product();
      }
    }) / launches;
  };
  // The first launch loads the kernel.
  time(1);
  const double first_s = time(1);
  if (best_s_ && first_s > 4 * *best_s_ + batch_s) {
    return false;
  }
  const int batch = is_cold_ ? 1 : static_cast<int>(batch_s / std::max(first_s, 5e-6)) + 1;
  std::vector<double> times_s(first_s < 0.01 ? 15 : 1);
  std::ranges::generate(times_s, [&] { return time(batch); });
  const double median_s = summarise(times_s).median;
  if (best_s_ && median_s > margin * *best_s_) {
    return false;
  }
  best_s_ = median_s;
  return true;
}

harness::Outputs Engine::outputs() const {
  harness::Outputs all;
  const auto add = [&](const char* name, Slot slot, bool is_carried) {
    if (setup_.length(slot) > 0) {
      all.buffers.push_back({.name = name,
                             .region = {memory_of(slot), setup_.bytes(slot)},
                             .format = harness::real_format(setup_.matrix.type.is_fp64),
                             .is_carried = is_carried});
    }
  };
  if (setup_.task == Task::multiply) {
    add("y", Slot::v, false);
    return all;
  }
  add("x", Slot::x, true);
  add("r", Slot::r, true);
  add("p", Slot::p, true);
  add("v", Slot::v, true);
  add("coefficients", Slot::coefficients, true);
  add("t", Slot::t, false);
  add("p_hat", Slot::p_hat, false);
  add("r_hat", Slot::r_hat, false);
  return all;
}

void Engine::write(Slot slot, const Vector& values) {
  upload(slot, narrow(values, setup_.matrix.type, setup_.length(slot)));
}

Vector Engine::read(Slot slot, std::size_t length) {
  std::vector<std::byte> bytes(length * setup_.matrix.type.bytes());
  download(slot, bytes);
  return widen(bytes, setup_.matrix.type);
}

}  // namespace benchd::spmv
