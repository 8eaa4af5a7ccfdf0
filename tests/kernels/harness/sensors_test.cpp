#include <gmock/gmock.h>

#include <atomic>
#include <cstring>
#include <string_view>
#include <thread>

#include "kernels/harness/measure/circumstances.h"
#include "kernels/harness/sensors/nvml.h"
#include "kernels/harness/sensors/pcie.h"
#include "tests/kernels/harness/fake_system.h"

namespace benchd::sensors {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Pair;

// What the fake NVML knows. Its functions take no context, as the real ones do not.
struct FakeGpu {
  std::atomic<std::uint64_t> energy_mj = 5'000'000;
  std::atomic<std::uint64_t> reasons = 0x1;
  std::atomic<std::uint64_t> uncorrected = 0;
  std::atomic<unsigned> busy_percent = 0;
  // 7 is MPS's server.
  std::atomic<std::uint32_t> pid_bits = 1U << 1;
  std::atomic<std::uint32_t> mps_pid_bits = 0;
};
std::unique_ptr<FakeGpu> fake_gpu;

int list_pids(std::uint32_t bits, unsigned* count, nvml::Process* found) {
  *count = 0;
  for (unsigned pid = 0; pid < 32; ++pid) {
    if ((bits >> pid & 1U) != 0) {
      found[(*count)++].pid = pid;
    }
  }
  return 0;
}

template <typename Value>
int answer(Value* out, std::uint64_t value) {
  *out = static_cast<Value>(value);
  return 0;
}

template <typename Lambda>
void* address_of(Lambda function) {
  return reinterpret_cast<void*>(+function);
}

void* find_in_fake_nvml(const char* name) {
  static const std::map<std::string_view, void*> functions{
      {"nvmlDeviceGetHandleByUUID", address_of([](const char* uuid, void** handle) {
         const bool whole = std::string_view(uuid) == "GPU-abc";
         *handle = whole ? static_cast<void*>(&fake_gpu->energy_mj) : &fake_gpu->reasons;
         return whole || std::string_view(uuid) == "MIG-def" ? 0 : 6;
       })},
      {"nvmlDeviceGetClockInfo", address_of([](void*, int clock, unsigned* mhz) {
         return answer(mhz, clock == nvml::memory_clock ? 2600 : 1700);
       })},
      {"nvmlDeviceGetMaxClockInfo",
       address_of([](void*, int, unsigned* mhz) { return answer(mhz, 1980); })},
      {"nvmlDeviceGetTemperature",
       address_of([](void*, int, unsigned* degrees) { return answer(degrees, 61); })},
      {"nvmlDeviceGetPowerUsage",
       address_of([](void*, unsigned* mw) { return answer(mw, 400'000); })},
      {"nvmlDeviceGetEnforcedPowerLimit",
       address_of([](void*, unsigned* mw) { return answer(mw, 700'000); })},
      {"nvmlDeviceGetTotalEnergyConsumption",
       address_of([](void*, std::uint64_t* mj) { return answer(mj, fake_gpu->energy_mj); })},
      {"nvmlDeviceGetCurrentClocksThrottleReasons",
       address_of([](void*, std::uint64_t* bits) { return answer(bits, fake_gpu->reasons); })},
      {"nvmlDeviceGetTotalEccErrors",
       address_of([](void*, int kind, int period, std::uint64_t* count) {
         const std::uint64_t earlier = period == nvml::over_lifetime ? 10 : 3;
         return answer(count, kind == nvml::corrected_errors ? 5 : earlier + fake_gpu->uncorrected);
       })},
      {"nvmlDeviceGetComputeRunningProcesses_v3",
       address_of([](void*, unsigned* count, nvml::Process* found) {
         return list_pids(fake_gpu->pid_bits, count, found);
       })},
      {"nvmlDeviceGetMPSComputeRunningProcesses_v3",
       address_of([](void*, unsigned* count, nvml::Process* found) {
         return list_pids(fake_gpu->mps_pid_bits, count, found);
       })},
      {"nvmlSystemGetProcessName", address_of([](unsigned pid, char* text, unsigned size) {
         std::strncpy(text, pid == 7 ? "/usr/bin/nvidia-cuda-mps-server" : "", size);
         return pid == 7 ? 0 : 6;
       })},
      {"nvmlDeviceGetUtilizationRates", address_of([](void*, nvml::Utilisation* rates) {
         return answer(&rates->gpu_percent, fake_gpu->busy_percent);
       })}};
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

class WatchedDevice : public test::FakeSystem {
 protected:
  WatchedDevice() { fake_gpu = std::make_unique<FakeGpu>(); }

  [[nodiscard]] std::unique_ptr<Sensors> nvidia(const std::string& uuid = "abc",
                                                const std::string& parent = "") const {
    return nvidia_sensors(std::make_shared<const Nvml>(find_in_fake_nvml),
                          {.uuid = uuid, .parent_uuid = parent, .pci_address = "0000:3b:00.0"},
                          roots);
  }

  // A case that does 1,000 units of work a second.
  v1::Result watch(
      std::unique_ptr<Sensors> sensors, double seconds,
      const std::function<void()>& meanwhile = [] {}) {
    harness::Circumstances circumstances(std::move(sensors),
                                         {.wall_s = [this] { return now_s.load(); }});
    circumstances.open_window({});
    meanwhile();
    now_s += seconds;
    v1::Result result;
    circumstances.report(1000, result);
    return result;
  }

  std::atomic<double> now_s = 0;
};

TEST_F(WatchedDevice, AnNvidiaGpuGivesItsGaugesItsEnergyAndItsSettings) {
  put("sys/bus/pci/devices/0000:3b:00.0/current_link_speed", "16.0 GT/s PCIe");
  put("sys/bus/pci/devices/0000:3b:00.0/current_link_width", "8");
  put("sys/bus/pci/devices/0000:3b:00.0/max_link_speed", "32.0 GT/s PCIe");
  put("sys/bus/pci/devices/0000:3b:00.0/max_link_width", "16");
  const v1::Result result = watch(nvidia(), 2, [] { fake_gpu->energy_mj += 800'000; });
  const v1::Telemetry& telemetry = result.telemetry();
  EXPECT_EQ(telemetry.clock_hz(), 1.7e9);
  EXPECT_EQ(telemetry.memory_clock_hz(), 2.6e9);
  EXPECT_EQ(telemetry.temperature_c(), 61);
  EXPECT_DOUBLE_EQ(telemetry.power_w(), 400);
  EXPECT_DOUBLE_EQ(telemetry.energy_j(), 800);
  EXPECT_DOUBLE_EQ(telemetry.work_per_j(), 2.5);
  EXPECT_THAT(result.flags(), IsEmpty());
  EXPECT_THAT(result.environment(),
              IsSupersetOf({Pair("power_limit_w", "700"), Pair("clock_limit_mhz", "1980"),
                            Pair("pcie_generation", "4"), Pair("pcie_width", "8")}));
}

TEST_F(WatchedDevice, AnAmdGpusPciDomainIsFoundUnlessTwoCouldBeMeant) {
  put("pci/0000:c1:00.0/vendor", "0x8086");
  put("pci/0002:c1:00.0/vendor", "0x1002");
  put("pci/0002:c2:00.0/vendor", "0x1002");
  put("pci/0003:c2:00.0/vendor", "0x1002");
  EXPECT_EQ(find_amd_pci_address(root / "pci", "c1:00.0"), "0002:c1:00.0");
  EXPECT_EQ(find_amd_pci_address(root / "pci", "c2:00.0"), "");
  EXPECT_EQ(find_amd_pci_address(root / "pci", "c3:00.0"), "");
}

TEST_F(WatchedDevice, EnergyIsAbsentForAShortWindowAndForASliceOfAGpu) {
  const auto work = [] { fake_gpu->energy_mj += 800'000; };
  EXPECT_FALSE(watch(nvidia(), 0.5, work).telemetry().has_energy_j());
  const v1::Telemetry slice = watch(nvidia("def", "abc"), 2, work).telemetry();
  EXPECT_FALSE(slice.has_energy_j());
  EXPECT_EQ(slice.temperature_c(), 61);
  EXPECT_EQ(nvidia("unknown"), nullptr);
}

TEST_F(WatchedDevice, APowerCapIsRecordedButOnlyAFaultIsFlagged) {
  fake_gpu->reasons = 0x4;
  const v1::Result capped = watch(nvidia(), 1);
  EXPECT_THAT(capped.telemetry().throttle_reasons(), ElementsAre("power_cap"));
  EXPECT_THAT(capped.flags(), IsEmpty());
  for (const std::uint64_t bit : {0x8, 0x20, 0x40, 0x80}) {
    fake_gpu->reasons = bit;
    EXPECT_THAT(watch(nvidia(), 1).flags(), ElementsAre("throttled")) << bit;
  }
}

TEST_F(WatchedDevice, OnlyNewEccErrorsCountForTheCase) {
  const v1::Telemetry telemetry = watch(nvidia(), 1, [] { fake_gpu->uncorrected = 2; }).telemetry();
  EXPECT_TRUE(telemetry.has_corrected_ecc_errors());
  EXPECT_EQ(telemetry.corrected_ecc_errors(), 0);
  EXPECT_EQ(telemetry.uncorrected_ecc_errors(), 2);
  EXPECT_EQ(telemetry.uncorrected_ecc_errors_total(), 12);
}

TEST_F(WatchedDevice, AnotherProcessContendsButMpsItselfDoesNot) {
  fake_gpu->pid_bits |= 1U << 7;
  EXPECT_THAT(watch(nvidia(), 1).flags(), IsEmpty());
  const v1::Result joined = watch(nvidia(), 1, [] { fake_gpu->pid_bits |= 1U << 2; });
  EXPECT_THAT(joined.flags(), ElementsAre("contended"));
  EXPECT_EQ(joined.telemetry().other_processes(), 1);

  // In a container the server has no name.
  fake_gpu->mps_pid_bits = 1U << 1;
  EXPECT_THAT(watch(nvidia(), 1).flags(), IsEmpty());
  fake_gpu->mps_pid_bits |= 1U << 3;
  EXPECT_THAT(watch(nvidia(), 1).flags(), ElementsAre("contended"));
}

TEST_F(WatchedDevice, WaitingEndsWhenTheGpuIsNeitherOpenNorBusy) {
  fake_gpu->busy_percent = 100;
  const auto leave = [](double) {
    if (fake_gpu->pid_bits.exchange(0) == 0) {
      fake_gpu->busy_percent = 3;
    }
  };
  std::vector<std::string> stages;
  const auto note = [&](const v1::WorkerEvent& event) {
    stages.push_back(event.progress().stage());
  };
  harness::Circumstances circumstances(nvidia(), {.sleep = leave});
  circumstances.await_idle({}, true, note);
  EXPECT_THAT(stages, IsEmpty()) << "that was the worker itself";
  circumstances.await_idle({}, false, note);
  EXPECT_THAT(stages,
              ElementsAre("waiting: another process has the GPU open", "waiting: the GPU is busy"));
}

TEST_F(WatchedDevice, ThrottlingThatIsOverByTheEndIsStillSeen) {
  fake_gpu->reasons = 0x40;
  const auto sensors = nvidia();
  Monitor monitor(*sensors, harness::steady_seconds, std::chrono::milliseconds(1));
  while (!monitor.latest().temperature_c) {
    std::this_thread::yield();
  }
  fake_gpu->reasons = 0;
  const Observation seen = monitor.finish();
  EXPECT_THAT(seen.gauges.throttle_reasons, ElementsAre("thermal"));
  EXPECT_GT(seen.thermal_share, 0);
  EXPECT_LT(seen.thermal_share, 1);
}

TEST_F(WatchedDevice, OrdinaryRegulationIsToldFromHalvedClocks) {
  fake_gpu->reasons = 0x20;
  const v1::Telemetry seen = watch(nvidia(), 1).telemetry();
  EXPECT_THAT(seen.throttle_reasons(), ElementsAre("thermal_regulation"));
  EXPECT_FALSE(seen.has_thermal_share());
}

TEST_F(WatchedDevice, APeriodInWhichTheCpuQuotaRanOutIsFlagged) {
  put("proc/self/cgroup", "0::/");
  put("sys/fs/cgroup/cpu.max", "200000 100000");
  put("sys/fs/cgroup/cpu.stat", "nr_throttled 5");
  EXPECT_THAT(watch(cpu_sensors(0, roots), 1).flags(), IsEmpty());
  const v1::Result result =
      watch(cpu_sensors(0, roots), 1, [&] { put("sys/fs/cgroup/cpu.stat", "nr_throttled 7"); });
  EXPECT_THAT(result.flags(), ElementsAre("throttled"));
  EXPECT_THAT(result.telemetry().throttle_reasons(), ElementsAre("cpu_quota"));
  EXPECT_EQ(result.telemetry().quota_throttled_periods(), 2U);
}

TEST_F(WatchedDevice, ACpuSumsItsPackagesAcrossAWrapOfTheirCounters) {
  const std::string zone = "sys/class/powercap/intel-rapl:";
  for (const std::string part : {"0", "1", "0:0"}) {
    put(zone + part + "/name", part == "0:0" ? "core" : "package-" + part);
    put(zone + part + "/energy_uj", "90000000");
    put(zone + part + "/max_energy_range_uj", "100000000");
    put(zone + part + "/constraint_0_power_limit_uw", "125000000");
  }
  put("sys/class/hwmon/hwmon0/name", "nvme");
  put("sys/class/hwmon/hwmon0/temp1_input", "99000");
  put("sys/class/hwmon/hwmon1/name", "coretemp");
  put("sys/class/hwmon/hwmon1/temp1_input", "71000");
  const std::string cpu = "sys/devices/system/cpu/cpu2/";
  put(cpu + "cpufreq/scaling_cur_freq", "3100000");
  put(cpu + "topology/physical_package_id", "0");
  put(cpu + "thermal_throttle/package_throttle_count", "40");
  put(cpu + "thermal_throttle/package_throttle_total_time_ms", "900");
  const auto spike = [&] { put(cpu + "thermal_throttle/package_throttle_count", "41"); };
  EXPECT_THAT(watch(cpu_sensors(2, roots), 1, spike).flags(), IsEmpty());

  const v1::Result result = watch(cpu_sensors(2, roots), 0.5, [&] {
    put(zone + "0/energy_uj", "20000000");
    put(zone + "1/energy_uj", "95000000");
    put(zone + "0:0/energy_uj", "99000000");
    put(cpu + "thermal_throttle/package_throttle_total_time_ms", "1000");
  });
  EXPECT_NEAR(result.telemetry().thermal_share(), 0.2, 1e-9);
  EXPECT_NEAR(result.telemetry().energy_j(), 35, 1e-9);
  EXPECT_NEAR(result.telemetry().power_w(), 70, 1e-9);
  EXPECT_DOUBLE_EQ(result.telemetry().power_limit_w(), 250);
  EXPECT_DOUBLE_EQ(result.telemetry().temperature_c(), 71);
  EXPECT_DOUBLE_EQ(result.telemetry().clock_hz(), 3.1e9);
  EXPECT_THAT(result.flags(), ElementsAre("throttled"));
}

TEST_F(WatchedDevice, AnotherMakersGpuIsReadThroughHwmon) {
  put("sys/bus/pci/devices/0000:03:00.0/hwmon/hwmon4/temp1_input", "55000");
  put("sys/bus/pci/devices/0000:03:00.0/hwmon/hwmon4/power1_average", "210000000");
  const v1::Result result = watch(hwmon_gpu_sensors({.pci_address = "0000:03:00.0"}, roots), 2);
  EXPECT_DOUBLE_EQ(result.telemetry().temperature_c(), 55);
  EXPECT_DOUBLE_EQ(result.telemetry().power_w(), 210);
}

TEST_F(WatchedDevice, WhatCannotBeReadIsAbsent) {
  EXPECT_EQ(watch(cpu_sensors(0, roots), 2).telemetry().ShortDebugString(), "window_s: 2");
  EXPECT_EQ(watch(hwmon_gpu_sensors({}, roots), 2).telemetry().ShortDebugString(), "window_s: 2");
}

}  // namespace
}  // namespace benchd::sensors
