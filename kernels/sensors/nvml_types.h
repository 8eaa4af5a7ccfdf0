#pragma once

#include <cstdint>

// The few structures and numbers of NVML's interface that the sensors need.
namespace benchd::sensors::nvml {

inline constexpr int multiprocessor_clock = 1;
inline constexpr int memory_clock = 2;
inline constexpr int die_temperature = 0;

inline constexpr int corrected_errors = 0;
inline constexpr int uncorrected_errors = 1;
inline constexpr int since_driver_load = 0;
inline constexpr int over_lifetime = 1;

// Reasons for a lowered clock. The other bits, such as idleness, are no fault.
inline constexpr std::uint64_t power_cap_bit = 0x4;
inline constexpr std::uint64_t hardware_slowdown_bit = 0x8;
inline constexpr std::uint64_t thermal_regulation_bit = 0x20;
inline constexpr std::uint64_t thermal_bit = 0x40;
inline constexpr std::uint64_t power_brake_bit = 0x80;

inline constexpr unsigned instant_power_field = 186;

struct Field {
  unsigned id = 0;
  unsigned scope = 0;
  std::int64_t timestamp_us = 0;
  std::int64_t latency_us = 0;
  int type = 0;
  int status = 0;
  // The first half of a union of eight bytes.
  unsigned value = 0;
  unsigned unused = 0;
};

struct Process {
  unsigned pid = 0;
  std::uint64_t memory_bytes = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

struct Utilisation {
  unsigned gpu_percent = 0;
  unsigned memory_percent = 0;
};

}  // namespace benchd::sensors::nvml
