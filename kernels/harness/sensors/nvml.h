#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace benchd::sensors::nvml {

// The few structures and numbers of NVML's interface that the sensors need.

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

  // Whether it succeeded. The arguments must have exactly the types that the function takes.
  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const {
    auto* symbol = reinterpret_cast<int (*)(Arguments...)>(lookup_(function));
    return symbol != nullptr && symbol(arguments...) == 0;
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
