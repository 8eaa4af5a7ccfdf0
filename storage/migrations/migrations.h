#pragma once

#include <span>
#include <string_view>

namespace benchd::storage {

// Script N, counted from 1, takes the schema from version N - 1 to version N.
using Migrations = std::span<const std::string_view>;

Migrations released_migrations();

}  // namespace benchd::storage
