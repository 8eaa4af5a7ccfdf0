#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace benchd::sensors::nvml {

// The few structures and numbers of NVML's interface that the sensors need.

inline constexpr int multiprocessor_clock = 1;
inline constexpr int memory_clock = 2;
inline constexpr int application_clock = 1;
inline constexpr int die_temperature = 0;

inline constexpr int not_found = 6;
inline constexpr int no_such_function = 13;
inline constexpr int gpu_is_lost = 15;

inline constexpr int corrected_errors = 0;
inline constexpr int uncorrected_errors = 1;
inline constexpr int since_driver_load = 0;
inline constexpr int over_lifetime = 1;
inline constexpr int in_dram = 2;
inline constexpr int in_sram = 7;

inline constexpr std::uint64_t xid_event = 0x8;

// Reasons for a lowered clock. The other bits, such as idleness, are no fault.
inline constexpr std::uint64_t power_cap_bit = 0x4;
inline constexpr std::uint64_t hardware_slowdown_bit = 0x8;
inline constexpr std::uint64_t thermal_regulation_bit = 0x20;
inline constexpr std::uint64_t thermal_bit = 0x40;
inline constexpr std::uint64_t power_brake_bit = 0x80;

inline constexpr unsigned memory_temperature_field = 82;
inline constexpr unsigned nvlink_count_field = 91;
// Replays, recoveries and CRC errors, whose scope is a link.
inline constexpr std::array nvlink_error_fields{161U, 162U, 163U};
inline constexpr unsigned pcie_corrected_field = 173;
inline constexpr unsigned pcie_fatal_field = 180;
inline constexpr unsigned instant_power_field = 186;
inline constexpr unsigned recovery_action_field = 230;

struct Field {
  unsigned id = 0;
  unsigned scope = 0;
  std::int64_t timestamp_us = 0;
  std::int64_t latency_us = 0;
  int type = 0;
  int status = no_such_function;
  // A union, of which the narrow types take the low half.
  std::uint64_t value = 0;
};

struct Temperature {
  // Its size, and 1 in the highest byte.
  unsigned version = 0x0100'000c;
  int sensor = die_temperature;
  int degrees = 0;
};

struct Event {
  void* device = nullptr;
  std::uint64_t type = 0;
  std::uint64_t xid = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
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

namespace benchd::sensors {

// NVIDIA's management library, loaded at run time because some toolkits have neither its header
// nor a stub. Where it is missing or a query fails, the answer is empty.
class Nvml {
 public:
  using Handle = void*;
  // Gives the library's function of that name, or null.
  using Lookup = std::function<void*(const char* name)>;

  // The installed one.
  Nvml();
  explicit Nvml(Lookup lookup);
  Nvml(const Nvml&) = delete;
  Nvml& operator=(const Nvml&) = delete;
  ~Nvml();

  [[nodiscard]] std::string driver_version() const;
  // Of the whole GPU at that address, which a MIG slice's differs from.
  [[nodiscard]] std::string uuid_at(const std::string& pci_address) const;
  // The highest that its multiprocessors boost to; 0 if unknown.
  [[nodiscard]] double max_clock_hz(const std::string& pci_address) const;
  [[nodiscard]] std::string serial_number_at(const std::string& pci_address) const;
  // If any GPU is divided by MIG, the UUIDs of those that are not, as CUDA_VISIBLE_DEVICES takes
  // them. CUDA may then hide them from a process that does not ask for them.
  [[nodiscard]] std::vector<std::string> gpus_beside_mig() const;
  // Whole numbers only.
  [[nodiscard]] std::optional<std::uint64_t> field(Handle gpu, unsigned id,
                                                   unsigned scope = 0) const;

  // 0 for success. The arguments must have exactly the types that the function takes.
  template <typename... Arguments>
  int status_of(const char* function, Arguments... arguments) const {
    auto* symbol = reinterpret_cast<int (*)(Arguments...)>(lookup_(function));
    return symbol != nullptr ? symbol(arguments...) : nvml::no_such_function;
  }
  // Whether it succeeded.
  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    return status_of(function, arguments...) == 0;
  }
  // For a function that gives its answer through its last argument.
  template <typename Value, typename... Arguments>
  [[nodiscard]] std::optional<Value> query(const char* function, Arguments... arguments) const {
    Value value{};
    return call(function, arguments..., &value) ? std::optional(value) : std::nullopt;
  }
  // For one that ends with a buffer and its size.
  template <typename... Arguments>
  [[nodiscard]] std::string text(const char* function, Arguments... arguments) const {
    constexpr unsigned capacity = 256;
    std::string buffer(capacity, '\0');
    call(function, arguments..., buffer.data(), capacity);
    return buffer.substr(0, buffer.find('\0'));
  }

 private:
  Lookup lookup_;
};

}  // namespace benchd::sensors
