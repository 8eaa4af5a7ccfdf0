#pragma once

#include "kernels/harness/protocol/workload.h"
#include "tests/kernels/fake_device.h"

namespace benchd::test {

// Runs one resolved case of the variant "fake", whose launches must spend the device's time.
inline v1::Result run_on_fake_device(harness::Workload& workload, harness::Device& device,
                                     harness::Parameters::Values params) {
  static const v1::WorkerDevice description;
  device.set_description(description);
  params.insert({{"seed", "1"}, {"max-time", "0"}, {"target-error", "0.01"}});
  const harness::InputFiles inputs;
  harness::CaseRun run({.variant = "fake", .params = harness::Parameters(std::move(params))},
                       device, inputs, [](const v1::WorkerEvent&) {});
  workload.run(run);
  return run.finish();
}

}  // namespace benchd::test
