#include <gmock/gmock.h>

#include <sstream>

#include "client/commands/roofline/chart.h"
#include "client/output/details.h"
#include "common/model/json.h"
#include "common/wording/text.h"

namespace benchd::client {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

v1::Roofline sample_roofline() {
  v1::Roofline roofline;
  parse_json(R"({"device": {"name": "gpu:0", "model": "<b>R&D\u001b</b>"}, "node": "lab1",
    "bytes_per_s": 3e12, "peak_bytes_per_s": 4e12,
    "bandwidths": [{"level": "MEMORY_LEVEL_L2", "bytes_per_s": 6e12, "latency_s": 1.4e-7,
                    "size_bytes": 33554432, "claimed_bytes": 52428800},
                   {"level": "MEMORY_LEVEL_MAIN", "bytes_per_s": 3e12}],
    "memory_curve": [{"working_set_bytes": 4096, "bytes_per_s": 6e12}],
    "ceilings": [{"precision": "bf16", "flops_per_s": 9e14, "ridge_flops_per_byte": 300,
                  "unit": "COMPUTE_UNIT_MATRIX", "clock_hz": 1.7e9},
                 {"precision": "fp32", "flops_per_s": 6e13, "ridge_flops_per_byte": 20,
                  "peak_flops_per_s": 8e13},
                 {"precision": "int32", "flops_per_s": 3e13, "ridge_flops_per_byte": 10}],
    "curve": [{"workload": "probe", "precision": "fp32", "flops_per_byte": 0.25, "flops_per_s": 7e11},
              {"workload": "probe", "precision": "fp32", "flops_per_byte": 512, "flops_per_s": 6e13}],
    "points": [{"workload": "w", "variant": "tuned", "precision": "fp32", "flops_per_byte": 2,
                "flops_per_s": 3e12, "share": 0.25, "bound": "BOUND_MEMORY",
                "level": "MEMORY_LEVEL_L2", "is_best": true, "params": {"m": "64", "n": "64", "k": "<i>"}},
               {"workload": "w", "variant": "tuned", "precision": "fp32", "flops_per_byte": 2,
                "flops_per_s": 1e12, "params": {"n": "8"}},
               {"workload": "m", "variant": "vendor", "precision": "bf16", "flops_per_byte": 2000,
                "flops_per_s": 7e14, "unit": "COMPUTE_UNIT_MATRIX", "is_best": true}]})",
             roofline);
  return roofline;
}

TEST(RooflineChart, TheAxesAreWholeDecadesThatHoldEveryPoint) {
  const auto [intensity, rate] = chart_axes(sample_roofline());
  EXPECT_EQ(std::pair(intensity.low, intensity.high), std::pair(-1, 4));
  EXPECT_EQ(std::pair(rate.low, rate.high), std::pair(11, 15));
  EXPECT_DOUBLE_EQ(rate.fraction(1e13), 0.5);
  EXPECT_EQ(rate_tick(11), "100 G");
}

TEST(RooflineChart, TheTerminalGetsCeilingsACurveAndEachResultsShare) {
  std::ostringstream stream;
  Console console(stream);
  print_roofline(sample_roofline(), console);
  EXPECT_THAT(stream.str(),
              AllOf(ContainsRegex("fp32 +60.0 TFLOP/s +80.0 TFLOP/s +75.0% +20.0 FLOP/B"),
                    ContainsRegex("int32 +30.0 TOP/s +10.0 FLOP/B"),
                    ContainsRegex("memory +3.00 TB/s +4.00 TB/s"),
                    ContainsRegex("matrix bf16 +900 TFLOP/s +1700 MHz"),
                    ContainsRegex("L2 +6.00 TB/s +32.0 MiB +50.0 MiB +140 ns"),
                    ContainsRegex("┤.*b.* bf16\\*\n"), HasSubstr("1 slower result"),
                    Not(HasSubstr("n=8")), ContainsRegex("25% L2 +<i> m=n=64"),
                    HasSubstr("matrix units"), Not(HasSubstr("\x1b"))));
  std::istringstream lines(stream.str());
  for (std::string line; std::getline(lines, line);) {
    EXPECT_LE(display_width(line), 80) << line;
  }
  print_roofline(sample_roofline(), console, /*lists_all=*/true);
  EXPECT_THAT(stream.str(), HasSubstr("n=8"));
}

TEST(RooflineChart, TheSvgIsLabelledAndNamesInItStayText) {
  EXPECT_THAT(roofline_svg({sample_roofline()}),
              AllOf(HasSubstr("&lt;b&gt;R&amp;D\\x1b&lt;/b&gt;"), HasSubstr(">fp32 60.0 TFLOP/s<"),
                    HasSubstr(">memory 3.00 TB/s<"), HasSubstr(">L2 6.00 TB/s<"),
                    HasSubstr(">matrix bf16 900 TFLOP/s<"), HasSubstr(">w fp32, &lt;i&gt; m=n=64<"),
                    HasSubstr("matrix units"), Not(HasSubstr("nan"))));
}

TEST(DeviceSpecification, WhatADeviceDoesNotReportIsLeftOut) {
  v1::Device device;
  parse_json(R"({"backends": [{"name": "cuda", "driver_version": "580.1"}],
    "spec": {"compute_units": 132, "clock_hz": 1.98e9, "memory_bus_bits": 5120,
             "ecc_enabled": false}})",
             device);
  std::ostringstream stream;
  Console console(stream);
  print_specification(device, console);
  EXPECT_THAT(stream.str(),
              AllOf(HasSubstr("132 compute units, 1980 MHz"), HasSubstr("5120-bit bus, ECC off"),
                    HasSubstr("driver 580.1"), Not(HasSubstr("caches")), Not(HasSubstr("theory"))));
}

}  // namespace
}  // namespace benchd::client
