#include "kernels/harness/measure/checker.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "kernels/harness/base/numbers.h"

namespace benchd::harness {
namespace {

class HostChecker final : public Checker {
 public:
  HostChecker(Device& device, bool uses_threads) : device_(device), uses_threads_(uses_threads) {}

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    const auto pieces = std::make_shared<std::vector<Piece>>(bytes / sizeof(Piece) + 1);
    return {pieces, pieces->data()};
  }
  void copy(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }
  void poison(const Region& region) override {
    std::fill_n(static_cast<std::byte*>(region.memory), region.bytes, std::byte{0xff});
  }

  void launch_timed(const Launch& launch) override { times_s_.push_back(device_.time(launch)); }
  std::vector<double> take_times_s() override { return std::exchange(times_s_, {}); }

  void compare(const Comparison& comparison) override {
    const std::size_t stretches = divide_up(comparison.pieces(), stretch_pieces);
    const auto compare_one =
        comparison.needs_fp64() ? compare_stretch<double> : compare_stretch<float>;
#pragma omp parallel for schedule(static) if (uses_threads_ && stretches > 1)
    for (std::size_t stretch = 0; stretch < stretches; ++stretch) {
      compare_one(comparison, stretch);
    }
  }

 private:
  static constexpr std::size_t stretch_pieces = 4096;

  // By value, so that the compiler knows that the stores leave it alone.
  template <typename Real>
  static void compare_stretch(const Comparison comparison, std::size_t stretch) {
    const std::size_t end = std::min(comparison.pieces(), (stretch + 1) * stretch_pieces);
    Tally own{};
    for (std::size_t piece = stretch * stretch_pieces; piece < end; ++piece) {
      compare_piece<Real>(comparison, piece, own);
    }
    add_tally(comparison, own, [](std::uint32_t& total, std::uint32_t more) {
      return std::atomic_ref(total).fetch_add(more);
    });
  }

  Device& device_;
  bool uses_threads_;
  std::vector<double> times_s_;
};

}  // namespace

std::shared_ptr<Checker> make_checker(Device& device, CheckedBy checked_by) {
  if (checked_by == CheckedBy::device) {
    if (auto own = device.own_checker()) {
      return own;
    }
  }
  return std::make_shared<HostChecker>(device, checked_by != CheckedBy::calling_thread);
}

}  // namespace benchd::harness
