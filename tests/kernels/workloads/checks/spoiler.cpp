// Makes a worker faulty. The linker puts these functions between each workload and its CaseRun.
// In an ordinary case, every launch has one wrong element. In a soak, launch 2 alone has, and
// launch 5 does nothing. With `--energy false`, every launch but the first does nothing.

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "kernels/harness/measure/case_run.h"
#include "kernels/harness/measure/checker.h"

namespace benchd::harness {

void real_measure(CaseRun&, const Launch&, const Outputs&) asm("__real_" MEASURE_LAUNCH);
void real_measure(CaseRun&, const Steps&, const Outputs&) asm("__real_" MEASURE_STEPS);
void real_soak(CaseRun&, const Tolerances&) asm("__real_" SOAK);
// NOLINTBEGIN(misc-use-internal-linkage): the linker calls them
void spoilt_measure(CaseRun& run, const Launch& launch,
                    const Outputs& outputs) asm("__wrap_" MEASURE_LAUNCH);
void spoilt_measure(CaseRun& run, const Steps& steps,
                    const Outputs& outputs) asm("__wrap_" MEASURE_STEPS);
void spoilt_soak(CaseRun& run, const Tolerances& tolerances) asm("__wrap_" SOAK);
// NOLINTEND(misc-use-internal-linkage)

namespace {

// Set during a soak.
std::optional<int>& soak_launches() {
  static std::optional<int> count;
  return count;
}

template <typename Number>
void enlarge(std::byte* element) {
  Number value = 0;
  std::memcpy(&value, element, sizeof(value));
  value += std::is_integral_v<Number> ? 1 : 1 + std::max<Number>(value, -value);
  std::memcpy(element, &value, sizeof(value));
}

// The second element, unless there is only one.
void spoil(Checker& checker, const Output& output) {
  std::vector<std::byte> bytes(std::min(output.region.bytes, 2 * output.format.bytes));
  checker.read(output.region.memory, bytes);
  std::byte* element = &bytes[bytes.size() - output.format.bytes];
  if (const std::string_view format = output.format.name; format == "fp32") {
    enlarge<float>(element);
  } else if (format == "fp64") {
    enlarge<double>(element);
  } else if (format == "int32") {
    enlarge<std::uint32_t>(element);
  } else {
    // In a 16-bit real, this is the exponent's highest bit.
    bytes.back() ^= std::byte{0x40};
  }
  checker.write(output.region.memory, bytes);
}

Launch spoilt(CaseRun& run, const Launch& launch, const Outputs& outputs) {
  if (run.params().has("energy")) {
    return [launch, is_first = std::make_shared<bool>(true)] {
      if (std::exchange(*is_first, false)) {
        launch();
      }
    };
  }
  return [launch, output = outputs.buffers.at(0), soaks = run.soaks(),
          checker = make_checker(run.device(), outputs.checked_by)] {
    std::optional<int>& count = soak_launches();
    const int place = count ? (*count)++ : -1;
    if (place != 5) {
      launch();
    }
    if (!soaks || place == 2) {
      spoil(*checker, output);
    }
  };
}

}  // namespace

void spoilt_measure(CaseRun& run, const Launch& launch, const Outputs& outputs) {
  real_measure(run, spoilt(run, launch, outputs), outputs);
}

void spoilt_measure(CaseRun& run, const Steps& steps, const Outputs& outputs) {
  Steps changed = steps;
  changed.step = spoilt(run, steps.step, outputs);
  changed.batch = nullptr;
  real_measure(run, changed, outputs);
}

void spoilt_soak(CaseRun& run, const Tolerances& tolerances) {
  soak_launches() = 0;
  real_soak(run, tolerances);
  soak_launches().reset();
}

}  // namespace benchd::harness
