#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <array>
#include <atomic>
#include <cstring>
#include <string_view>
#include <thread>

#include "kernels/harness/measure/circumstances.h"
#include "kernels/harness/sensors/nvml.h"
#include "kernels/harness/sensors/pcie.h"
#include "tests/common/as_text.h"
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
  // The functions that its driver lacks.
  std::set<std::string> lacks;
  bool has_lost_neighbour = false;
  std::vector<unsigned> new_xids;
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

std::map<std::string_view, void*> fake_health_functions() {
  return {
      // Three GPUs, whose handles are their UUIDs.
      {"nvmlDeviceGetCount_v2", address_of([](unsigned* count) { return answer(count, 3); })},
      {"nvmlDeviceGetHandleByIndex_v2", address_of([](unsigned index, const void** handle) {
         *handle = std::array{"GPU-a", "GPU-divided", "GPU-c"}.at(index);
         return 0;
       })},
      {"nvmlDeviceGetUUID", address_of([](const char* handle, char* text, unsigned size) {
         std::strncpy(text, handle, size);
         return 0;
       })},
      {"nvmlDeviceGetMigMode", address_of([](const char* handle, unsigned* mode, unsigned*) {
         return answer(mode, std::string_view(handle) == "GPU-divided" ? 1 : 0);
       })},
      {"nvmlDeviceGetMemoryErrorCounter",
       address_of([](void*, int kind, int, int place, std::uint64_t* count) {
         return place == nvml::in_sram
                    ? 3
                    : answer(count, kind == 0 ? 5 : fake_gpu->uncorrected.load());
       })},
      {"nvmlDeviceGetRemappedRows", address_of([](void*, unsigned* corrected, unsigned* uncorrected,
                                                  unsigned* pending, unsigned*) {
         *corrected = *uncorrected = *pending = 1;
         return 0;
       })},
      {"nvmlDeviceGetNvLinkState",
       address_of([](void*, unsigned link, int* state) { return answer(state, link % 2); })},
      {"nvmlDeviceGetFieldValues", address_of([](void*, int, nvml::Field* field) {
         const std::map<unsigned, std::uint64_t> known{{82, 70}, {91, 4}, {163, 2}, {230, 1}};
         if (known.contains(field->id)) {
           // Of a narrow type, with rubbish beside it.
           *field = {.type = 1, .status = 0, .value = known.at(field->id) | 0xdead'0000'0000};
         }
         return 0;
       })},
      {"nvmlEventSetCreate", address_of([](void** set) {
         *set = &fake_gpu;
         return 0;
       })},
      {"nvmlDeviceRegisterEvents", address_of([](void*, std::uint64_t, void*) { return 0; })},
      {"nvmlEventSetWait_v2", address_of([](void*, nvml::Event* event, unsigned) {
         if (fake_gpu->new_xids.empty()) {
           return 10;
         }
         event->xid = fake_gpu->new_xids.back();
         fake_gpu->new_xids.pop_back();
         return 0;
       })}};
}

void* find_in_fake_nvml(const char* name) {
  std::map<std::string_view, void*> functions{
      {"nvmlDeviceGetHandleByUUID", address_of([](const char* uuid, void** handle) {
         if (fake_gpu->has_lost_neighbour) {
           return nvml::gpu_is_lost;
         }
         const bool whole = std::string_view(uuid) == "GPU-abc";
         *handle = whole ? static_cast<void*>(&fake_gpu->energy_mj) : &fake_gpu->reasons;
         return whole || std::string_view(uuid) == "MIG-def" ? 0 : 6;
       })},
      {"nvmlDeviceGetHandleByPciBusId_v2", address_of([](const char* address, void** handle) {
         *handle = &fake_gpu->energy_mj;
         if (!fake_gpu->has_lost_neighbour) {
           return nvml::not_found;
         }
         return std::string_view(address) == "0000:3b:00.0" ? 0 : nvml::gpu_is_lost;
       })},
      {"nvmlDeviceGetTemperatureV", address_of([](void*, nvml::Temperature* die) {
         return die->version == (sizeof(*die) | 1U << 24U) ? answer(&die->degrees, 61) : 25;
       })},
      {"nvmlDeviceGetCurrentClocksEventReasons",
       address_of([](void*, std::uint64_t* bits) { return answer(bits, fake_gpu->reasons); })},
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
  functions.merge(fake_health_functions());
  const auto found = functions.find(name);
  return found == functions.end() || fake_gpu->lacks.contains(name) ? nullptr : found->second;
}

std::string counters_of(Sensors& sensors) {
  v1::HealthCounters counters;
  sensors.read_health(counters);
  return as_text(counters);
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

TEST_F(WatchedDevice, AnMi300AndAnIntelGpuNameTheirSensorsOtherwise) {
  const std::string card = "sys/bus/pci/devices/0000:03:00.0/";
  put(card + "hwmon/hwmon4/temp2_input", "66000");
  put(card + "hwmon/hwmon4/power1_max", "190000000");
  put(card + "ras/umc_err_count", "ue: 1\nce: 7");
  const auto sensors = [&] { return hwmon_gpu_sensors({.pci_address = "0000:03:00.0"}, roots); };
  const v1::Telemetry seen = watch(sensors(), 2).telemetry();
  EXPECT_DOUBLE_EQ(seen.temperature_c(), 66);
  EXPECT_DOUBLE_EQ(seen.power_limit_w(), 190);
  EXPECT_EQ(counters_of(*sensors()), "corrected_dram_errors: 7 uncorrected_dram_errors: 1");
}

TEST_F(WatchedDevice, TheDeprecatedCallsAreNeededOnlyByOldDrivers) {
  fake_gpu->reasons = 0x4;
  for (const std::set<std::string>& lacking :
       {std::set<std::string>{"nvmlDeviceGetTemperature",
                              "nvmlDeviceGetCurrentClocksThrottleReasons"},
        {"nvmlDeviceGetTemperatureV", "nvmlDeviceGetCurrentClocksEventReasons", "none"}}) {
    fake_gpu->lacks = lacking;
    const Gauges gauges = nvidia()->gauges();
    EXPECT_EQ(gauges.temperature_c, 61);
    EXPECT_THAT(gauges.throttle_reasons, ElementsAre("power_cap"));
  }
}

TEST_F(WatchedDevice, AGpuOffTheBusSaysSoAndLeavesTheOthersTheirSensors) {
  fake_gpu->has_lost_neighbour = true;
  EXPECT_EQ(nvidia()->gauges().temperature_c, 61);
  auto lost = nvidia_sensors(std::make_shared<const Nvml>(find_in_fake_nvml),
                             {.uuid = "xyz", .pci_address = "0000:5e:00.0"}, roots);
  EXPECT_EQ(counters_of(*lost), R"(lost: true unreadable_reason: "the driver has lost the GPU")");
  EXPECT_THAT(watch(std::move(lost), 1).environment().at("sensors"),
              testing::StartsWith("unreadable"));
}

TEST_F(WatchedDevice, WholeGpusAreListedOnlyIfMigMayHideThem) {
  const Nvml nvml(find_in_fake_nvml);
  EXPECT_THAT(nvml.gpus_beside_mig(), ElementsAre("GPU-a", "GPU-c"));
  fake_gpu->lacks = {"nvmlDeviceGetMigMode"};
  EXPECT_THAT(nvml.gpus_beside_mig(), IsEmpty());
}

TEST_F(WatchedDevice, AnNvidiaGpusCountersAreAbsentWhereTheyCannotBeRead) {
  put("sys/bus/pci/devices/0000:3b:00.0/aer_dev_correctable", "RxErr 4\nBadTLP 5\nTOTAL_ERR_COR 9");
  EXPECT_EQ(counters_of(*nvidia()),
            "corrected_dram_errors: 5 uncorrected_dram_errors: 0 remapped_rows: 2 "
            "row_remapping_pending: true row_remapping_failed: false pcie_corrected_errors: 9 "
            "nvlinks: 4 nvlinks_up: 2 nvlink_errors: 8 memory_temperature_c: 70 "
            R"(recovery_action: "a reset")");
}

TEST_F(WatchedDevice, ACaseHasCountersFromBeforeAndAfterWithOnlyTheGpusOwnXids) {
  put("kmsg",
      "4,1,2,-;NVRM: Xid (PCI:0000:3b:00): 31, pid=1, MMU Fault\n"
      "4,2,3,-;NVRM: Xid (PCI:0000:5e:00): 79, GPU has fallen off the bus.\n"
      "4,3,4,-;NVRM: Xid (PCI:0000:3b:00): 119, Timeout\nNVRM: Xid (PCI:0000:3b:00");
  harness::Circumstances circumstances(nvidia(), {.wall_s = [this] { return now_s.load(); }});
  circumstances.count_before({});
  fake_gpu->new_xids = {48, 13, 48};
  fake_gpu->uncorrected = 2;
  v1::Result result;
  result.set_status(v1::RESULT_STATUS_OK);
  circumstances.count_after(false, result);
  EXPECT_FALSE(result.has_telemetry()) << "it was short, and others follow";
  circumstances.count_after(true, result);
  const v1::HealthCounters& after = result.telemetry().counters_after();
  EXPECT_EQ(result.telemetry().counters_before().xids_size(), 1);
  EXPECT_EQ(after.uncorrected_dram_errors(), 2);
  EXPECT_TRUE(after.xids_watched());
  EXPECT_THAT(after.xids(), testing::UnorderedElementsAre(Pair(48, 2), Pair(119, 1)));
}

TEST_F(WatchedDevice, WhatCannotBeReadIsAbsent) {
  EXPECT_FALSE(health_of(*cpu_sensors(0, roots)));
  put("sys/devices/system/edac/mc/mc0/ce_count", "3");
  put("sys/devices/system/edac/mc/mc1/ce_count", "4");
  EXPECT_EQ(counters_of(*cpu_sensors(0, roots)), "corrected_dram_errors: 7");
  std::filesystem::remove_all(root);
  EXPECT_EQ(as_text(watch(cpu_sensors(0, roots), 2).telemetry()), "window_s: 2");
  EXPECT_EQ(as_text(watch(hwmon_gpu_sensors({}, roots), 2).telemetry()), "window_s: 2");
}

}  // namespace
}  // namespace benchd::sensors
