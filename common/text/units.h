#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace benchd {

// Each parser takes the whole text or nothing, and never gives an infinity or a NaN.
std::optional<double> parse_number(std::string_view text);
// "256MiB", "1.5GB", "4096". A bare K, M, G or T is binary.
std::optional<double> parse_bytes(std::string_view text);
// "500ms", "30m", "2h", "7d". A bare number is seconds.
std::optional<double> parse_seconds(std::string_view text);

// For people, to three or four digits: "1.50 GiB", "112 us", "2.43 TFLOP/s".
std::string format_bytes(double bytes);
std::string format_seconds(double seconds);
std::string format_rate(double value, std::string_view unit);

}  // namespace benchd
