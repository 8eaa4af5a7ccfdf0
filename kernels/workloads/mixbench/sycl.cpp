// A launch is one long run of visits to tiles, which wraps round the buffer once for each pass, and
// each work-group takes a short stretch of it. A work-item keeps to one column of a tile, so that a
// GPU's loads coalesce and a CPU's compiler turns neighbouring work-items into a vector's lanes.
// Three tiles at a time make twelve independent chains, which fit in sixteen registers.

#include <algorithm>
#include <type_traits>

#include "kernels/backends/sycl/device.h"
#include "kernels/workloads/mixbench/variant.h"

namespace benchd::mixbench {
namespace {

constexpr unsigned tiles_per_round = 3;
constexpr unsigned chain_count = tiles_per_round * tile_rows;
constexpr unsigned unrolled_iterations = 8;

// The constants are arguments so that the compiler cannot merge iterations.
template <typename T>
struct MixTiles {
  static constexpr unsigned columns = row_bytes / sizeof(T);

  const T* buffer;
  Traversal traversal;
  unsigned rounds;
  T multiplier;
  T addend;
  std::uint32_t* partials;

  template <unsigned count>
  void advance(T (&chains)[chain_count]) const {
#pragma unroll
    for (unsigned iteration = 0; iteration < count; ++iteration) {
#pragma unroll
      for (T& v : chains) {
        if constexpr (std::is_integral_v<T>) {
          v = v * multiplier + addend;
        } else {
          v = sycl::fma(v, v, addend);
        }
      }
    }
  }

  static std::uint32_t sum_of_words(T value) {
    if constexpr (sizeof(T) == sizeof(std::uint64_t)) {
      const auto bits = sycl::bit_cast<std::uint64_t>(value);
      return static_cast<std::uint32_t>(bits) + static_cast<std::uint32_t>(bits >> 32);
    } else {
      return sycl::bit_cast<std::uint32_t>(value);
    }
  }

  // The first dimension runs over tiles, and the second over their columns.
  void operator()(sycl::nd_item<2> item) const {
    const unsigned visits = traversal.tiles * traversal.passes;
    const unsigned abreast = item.get_local_range(0);
    const unsigned step = abreast % traversal.tiles;
    const T* column = buffer + item.get_local_id(1);
    unsigned visit = item.get_group(0) * abreast * tiles_per_round * rounds + item.get_local_id(0);
    unsigned tile = visit % traversal.tiles;

    std::uint32_t checksum = 0;
    for (unsigned round = 0; round < rounds && visit < visits; ++round) {
      T chains[chain_count];
#pragma unroll
      for (unsigned i = 0; i < chain_count; i += tile_rows) {
#pragma unroll
        for (unsigned row = 0; row < tile_rows; ++row) {
          chains[i + row] = column[(std::size_t{tile} * tile_rows + row) * columns];
        }
        // Not sycl::min(), after which Intel's compiler for CPUs turns every load into a gather.
        tile += tile + step < traversal.tiles ? step : step - traversal.tiles;
      }
#pragma unroll 1
      for (unsigned left = traversal.iterations / unrolled_iterations; left > 0; --left) {
        advance<unrolled_iterations>(chains);
      }
#pragma unroll 1
      for (unsigned left = traversal.iterations % unrolled_iterations; left > 0; --left) {
        advance<1>(chains);
      }
#pragma unroll
      for (unsigned i = 0; i < chain_count; i += tile_rows, visit += abreast) {
        const T sum = (chains[i] + chains[i + 1]) + (chains[i + 2] + chains[i + 3]);
        checksum += visit < visits ? sum_of_words(sum) : 0;
      }
    }

    checksum = sycl::reduce_over_group(item.get_group(), checksum, sycl::plus<>());
    if (item.get_group().leader()) {
      partials[item.get_group(0)] = checksum;
    }
  }
};

template <typename T>
class SyclMixer final : public Mixer {
 public:
  SyclMixer(sycl_backend::Device& device, const Contents& contents, T multiplier, T addend)
      : device_(device),
        words_(device.allocate<std::uint32_t>(contents.bytes / sizeof(std::uint32_t))),
        kernel_{.buffer = reinterpret_cast<const T*>(words_.get()),
                .rounds = 16,
                .multiplier = multiplier,
                .addend = addend} {
    device.compile<MixTiles<T>>();
    device.upload(words_, contents.pattern);
    auto* bytes = reinterpret_cast<std::byte*>(words_.get());
    for (std::size_t done = contents.pattern.size_bytes(); done < contents.bytes; done *= 2) {
      device.queue().memcpy(bytes + done, bytes, std::min(done, contents.bytes - done));
    }
    device.queue().wait_and_throw();
  }

  void aim(const Traversal& traversal) override {
    const std::size_t visits_per_group = abreast_ * tiles_per_round * kernel_.rounds;
    groups_ = (traversal.tiles * traversal.passes + visits_per_group - 1) / visits_per_group;
    partials_ = device_.allocate<std::uint32_t>(groups_);
    kernel_.traversal = traversal;
    kernel_.partials = partials_.get();
  }

  void launch() override {
    device_.launch(sycl::nd_range<2>({groups_ * abreast_, columns}, {abreast_, columns}), kernel_);
  }

  std::vector<std::uint32_t> partial_checksums() override {
    return device_.download(partials_, groups_);
  }
  harness::Region partials() override { return {partials_.get(), groups_ * sizeof(std::uint32_t)}; }

 private:
  static constexpr std::size_t columns = MixTiles<T>::columns;

  sycl_backend::Device& device_;
  // A CPU runs a group's work-items one vector after another, so each should read a run of tiles.
  std::size_t abreast_ = device_.handle().is_cpu() ? 1 : 256 / columns;
  sycl_backend::Buffer<std::uint32_t> words_;
  MixTiles<T> kernel_;
  std::size_t groups_ = 0;
  sycl_backend::Buffer<std::uint32_t> partials_;
};

std::unique_ptr<Mixer> prepare_sycl(harness::Device& opened, const Contents& contents) {
  const auto make = [&]<typename T>(T multiplier, T addend) -> std::unique_ptr<Mixer> {
    return std::make_unique<SyclMixer<T>>(dynamic_cast<sycl_backend::Device&>(opened), contents,
                                          multiplier, addend);
  };
  constexpr auto addend = static_cast<float>(real_addend);
  switch (contents.precision) {
    case Precision::fp8:
    case Precision::int8:
    case Precision::bf16:
    case Precision::tf32:  // not offered
      break;
    case Precision::fp16:
      return make(sycl::half2{}, sycl::half2{sycl::half{addend}});
    case Precision::fp32:
      return make(0.0F, addend);
    case Precision::fp64:
      return make(0.0, real_addend);
    case Precision::int32:
      break;
  }
  return make(integer_multiplier, integer_addend);
}

}  // namespace

Variants sycl_variants() {
  return {
      {{.name = "tuned", .description = "A column of several tiles a work-item"}, prepare_sycl}};
}

}  // namespace benchd::mixbench
