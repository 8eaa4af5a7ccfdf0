#include <omp.h>
#include <sys/mman.h>

#include <algorithm>

#include "common/text/units.h"
#include "kernels/backends/cpu/device.h"
#include "kernels/workloads/cache/cpu_kernels.h"
#include "kernels/workloads/cache/variant.h"

namespace benchd::cache {
namespace {

// Each reader's window has huge pages of its own: a cache that goes by physical addresses is filled
// evenly only by memory that is in one piece.
constexpr std::size_t window_alignment = std::size_t{2} << 20;

// They are fresh from the system, so each goes to the node of the thread that touches it first,
// unless it is bound to another.
std::shared_ptr<void> map_huge_pages(std::size_t bytes) {
  const std::size_t mapped = bytes + window_alignment;
  void* memory = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) {
    fail(ErrorKind::over_limit, "cannot allocate {} of host memory",
         format_bytes(static_cast<double>(bytes)));
  }
  madvise(memory, mapped, MADV_HUGEPAGE);
  std::shared_ptr<void> owner(memory, [mapped](void* all) { munmap(all, mapped); });
  std::size_t room = mapped;
  return {std::move(owner), std::align(window_alignment, bytes, memory, room)};
}

// The numbers of the threads that take part.
std::vector<int> reading_threads(const cpu::Device& device, const Contents& contents) {
  const harness::Host& host = device.host();
  std::vector<int> threads;
  for (int thread = 0; thread < device.threads(); ++thread) {
    const auto is_its_node = [&](const harness::NumaNode& node) {
      return node.index == contents.numa->cpu_node &&
             std::ranges::count(node.logical_cpus, host.logical_cpus[thread]) > 0;
    };
    if (!contents.numa || std::ranges::any_of(host.numa_nodes, is_its_node)) {
      threads.push_back(thread);
    }
  }
  if (threads.empty()) {
    fail(ErrorKind::unsupported, "no CPU of that node is allowed now");
  }
  threads.resize(contents.is_for_chase() ? 1 : threads.size());
  return threads;
}

class CpuProbe final : public Probe {
 public:
  CpuProbe(const cpu::Device& device, const Contents& contents)
      : threads_(reading_threads(device, contents)),
        reading_(reading_on_cpu(contents.bytes, threads_.size())) {
    constexpr std::size_t vector_words = vector_bytes / sizeof(std::uint32_t);
    words_ = map_huge_pages(threads_.size() * pitch_bytes_);
    if (contents.numa) {
      harness::bind_to_node(words_.get(), threads_.size() * pitch_bytes_,
                            contents.numa->memory_node);
    }
    for_each_reader([&](std::size_t reader) {
      const std::size_t first =
          std::min<std::size_t>(reader * reading_.spacing, reading_.buffer - reading_.window);
      std::size_t value = first * vector_words % contents.values.size();
      std::uint32_t* words = window(reader);
      for (std::size_t i = 0; i < reading_.window * vector_words; i += contents.stride) {
        words[i] = contents.values[value];
        value = value + 1 < contents.values.size() ? value + 1 : 0;
      }
    });
  }

  [[nodiscard]] const Reading& reading() const override { return reading_; }
  void read() override {
    for_each_reader([&](std::size_t reader) {
      checksums_[reader] = read_on_cpu(window(reader), reading_.window * vector_bytes,
                                       reading_.count / reading_.window);
    });
  }
  void chase(const Chase& chase) override {
    for_each_reader([&](std::size_t reader) {
      const std::uint32_t* words = window(reader);
      std::size_t place = chase.start;
      std::uint32_t checksum = chase.checksum;
      for (std::uint32_t left = chase.loads; left > 0; --left) {
        place = words[place];
        checksum += place;
      }
      checksums_[reader] = checksum;
    });
  }
  std::vector<std::uint32_t> checksums() override { return checksums_; }
  harness::Region output() override {
    return {checksums_.data(), std::span(checksums_).size_bytes()};
  }

 private:
  template <typename Work>
  void for_each_reader(const Work& work) const {
    if (threads_.back() == 0) {
      work(0);
      return;
    }
#pragma omp parallel
    if (const auto own = std::ranges::find(threads_, omp_get_thread_num()); own != threads_.end()) {
      work(own - threads_.begin());
    }
  }

  [[nodiscard]] std::uint32_t* window(std::size_t reader) const {
    const std::size_t pitch_words = pitch_bytes_ / sizeof(std::uint32_t);
    return static_cast<std::uint32_t*>(words_.get()) + reader * pitch_words;
  }

  std::vector<int> threads_;
  Reading reading_;
  std::size_t pitch_bytes_ = round_up(reading_.window * vector_bytes, window_alignment);
  std::shared_ptr<void> words_;
  std::vector<std::uint32_t> checksums_ = std::vector<std::uint32_t>(threads_.size());
};

}  // namespace

Variants cpu_variants() {
  return {{{.name = "tuned", .description = "A share of the buffer for each thread, in vectors"},
           harness::Construct<CpuProbe, cpu::Device>(),
           {.binds_to_nodes = true}}};
}

}  // namespace benchd::cache
