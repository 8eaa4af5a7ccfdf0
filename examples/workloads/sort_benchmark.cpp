// The program of sort.toml. With Debian's libbenchmark-dev:
//   g++ -O2 -std=c++20 sort_benchmark.cpp -o sort-benchmark -lbenchmark_main -lbenchmark
//   sudo install sort-benchmark /usr/local/bin

#include <benchmark/benchmark.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

namespace {

using Keys = std::vector<int>;

void measure(benchmark::State& state, void (*sort)(Keys&)) {
  Keys shuffled(state.range(0));
  std::iota(shuffled.begin(), shuffled.end(), 0);
  std::ranges::shuffle(shuffled, std::mt19937(1));
  Keys keys;
  while (state.KeepRunning()) {
    keys = shuffled;
    sort(keys);
    benchmark::DoNotOptimize(keys.data());
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));

  // sort.toml checks this counter.
  int place = 0;
  state.counters["misplaced"] =
      static_cast<double>(std::ranges::count_if(keys, [&](int key) { return key != place++; }));
}

void sort(benchmark::State& state) {
  measure(state, [](Keys& keys) { std::ranges::sort(keys); });
}

void heap_sort(benchmark::State& state) {
  measure(state, [](Keys& keys) {
    std::ranges::make_heap(keys);
    std::ranges::sort_heap(keys);
  });
}

BENCHMARK(sort)->Arg(1024)->Arg(65536);
BENCHMARK(heap_sort)->Arg(1024)->Arg(65536);

}  // namespace
