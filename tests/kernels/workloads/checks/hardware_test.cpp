// memtest and burn: silent on a sound device, and exact about the faults that are put in.

#include <gmock/gmock.h>

#include <cstdlib>
#include <sstream>

#include "kernels/harness/measure/host.h"
#include "tests/kernels/conformance.h"

namespace benchd::test {
namespace {

using testing::HasSubstr;

class HardwareTests : public Conformance {
 protected:
  // Not a multiple of the blocks' number, nor of the threads'.
  static constexpr std::uint64_t page_words = 8192;
  static constexpr std::uint64_t block_words = 3 * page_words;
  const CaseRequest some_memory{{{"bytes", std::to_string(23 * page_words * 8)}}};
  const CaseRequest a_second{{{"duration", "1"}}};

  static v1::Result run_spoilt(const std::string& workload, const CaseRequest& request,
                               const char* fault = "") {
    ::setenv("BENCHD_TEST_FAULT", fault, 1);
    for (const WorkerTarget& target : find_targets(GetParam())) {
      if (!target.variants(workload).empty()) {
        return target.spoilt().attempt(workload, {"tuned"}, {request}).at(0).result;
      }
    }
    return {};
  }

  // Of the thread or the multiprocessor with that number.
  static std::uint32_t core_number(std::size_t place) {
    return GetParam().backend == "cpu" ? harness::inspect_host().logical_cpus.at(place) : place;
  }
};

TEST_P(HardwareTests, SoundMemoryPassesEveryPatternTwice) {
  for (const auto& [result, artifacts] :
       run_all_variants("memtest", in_every_instruction_set(GetParam(), some_memory))) {
    EXPECT_EQ(result.outputs().at("tested_bytes"), 23 * page_words * 8);
    EXPECT_EQ(result.validation().launches().checked(), 17);
    EXPECT_GT(result.metrics().at("bytes_per_s"), 0);
  }
}

TEST_P(HardwareTests, OneBitThatFlipsOnceInMemoryIsLocated) {
  for (const CaseRequest& request : in_every_instruction_set(GetParam(), some_memory)) {
    if (GetParam().backend == "cpu" && plan_on_cpu("memtest", request).cases.empty()) {
      continue;
    }
    const v1::Result result = run_spoilt("memtest", request);
    ASSERT_EQ(result.status(), v1::RESULT_STATUS_INVALID) << label(result) << result.error();
    EXPECT_THAT(result.error(), testing::StartsWith("1 wrong word in 1.44 MiB, in bit 42;"));
    ASSERT_EQ(result.validation().wrong_values_size(), 1);
    const v1::WrongValue& wrong = result.validation().wrong_values(0);
    EXPECT_EQ(wrong.index(), 3 * block_words + 1001);
    EXPECT_EQ(wrong.output(), "walking ones");
    EXPECT_EQ(wrong.expected_bits(), std::uint64_t{1} << (wrong.index() % 64));
    EXPECT_EQ(wrong.expected_bits() ^ wrong.found_bits(), std::uint64_t{1} << 42U);
    EXPECT_EQ(wrong.has_address(), GetParam().backend != "opencl");
  }
}

TEST_P(HardwareTests, MemoryThatFadesIsFoundInThePartSetAside) {
  const v1::Result result = run_spoilt("memtest", some_memory, "fading");
  ASSERT_EQ(result.validation().wrong_values_size(), 1) << result.error();
  EXPECT_EQ(result.validation().wrong_values(0).output(), "retention");
  EXPECT_EQ(result.validation().wrong_values(0).index(), block_words);
}

TEST_P(HardwareTests, NeitherChecksThatDoNothingNorMemoryThatWasNotHadPass) {
  EXPECT_EQ(run_spoilt("memtest", some_memory, "blindness").failure_cause(),
            v1::FAILURE_CAUSE_DEVICE);
  const v1::Result result = run_spoilt("memtest", some_memory, "shortage");
  EXPECT_EQ(result.failure_cause(), v1::FAILURE_CAUSE_OUT_OF_MEMORY);
  EXPECT_THAT(result.error(), HasSubstr("only 960 KiB of the 1.44 MiB"));
}

TEST_P(HardwareTests, SoundArithmeticPassesInEveryUnitAndOnEveryCore) {
  for (const auto& [result, artifacts] :
       run_all_variants("burn", in_every_instruction_set(GetParam(), a_second))) {
    EXPECT_THAT(result.details().at("units"), HasSubstr("int32 special fp64"));
    EXPECT_THAT(result.flags(), testing::Not(testing::Contains("partial")));
    EXPECT_GT(result.validation().launches().checked(), 100);
    EXPECT_GT(result.metrics().at("flops_per_s"), 0);
  }
}

TEST_P(HardwareTests, ABitThatFlipsOnceAndACoreThatIsAlwaysWrongAreBothNamed) {
  const v1::Result result = run_spoilt("burn", a_second);
  ASSERT_EQ(result.status(), v1::RESULT_STATUS_INVALID) << result.error();
  std::map<std::string, v1::WrongValue> located;
  for (const v1::WrongValue& wrong : result.validation().wrong_values()) {
    // Two cores that disagree on random operands do not show which is wrong.
    if (wrong.has_core() || GetParam().backend == "opencl") {
      EXPECT_TRUE(located.emplace(wrong.output(), wrong).second) << wrong.output();
    }
  }
  if (GetParam().backend == "opencl") {
    EXPECT_EQ(located.size(), 1);
    EXPECT_THAT(result.error(), HasSubstr("was wrong in fp64"));
    return;
  }
  std::istringstream units(result.details().at("units"));
  for (std::string unit; units >> unit;) {
    SCOPED_TRACE(unit);
    if (unit != "fp64") {
      EXPECT_EQ(located[unit].count(), 1);
      EXPECT_EQ(located[unit].core(), core_number(0));
    } else if (result.outputs().at("cores_tested") > 1) {
      EXPECT_GT(located[unit].count(), 1);
      EXPECT_THAT(result.error(), HasSubstr(fmt::format(" {} was wrong in fp64", core_number(1))));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, HardwareTests, every_place(), testing::PrintToStringParamName());

}  // namespace
}  // namespace benchd::test
