#pragma once

// The stages that a case reports as its progress. The device works on the timed kernel from
// `warming_up` until `validating`, which is therefore the window that its sensors cover.
namespace benchd::harness::stage {

inline constexpr const char* warming_up = "warming up";
inline constexpr const char* measuring = "measuring";
inline constexpr const char* measuring_energy = "measuring energy";
inline constexpr const char* soaking = "soaking";
inline constexpr const char* validating = "validating";

}  // namespace benchd::harness::stage
