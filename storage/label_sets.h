#pragma once

// Nothing outside storage/ includes this.

#include <cstdint>
#include <optional>
#include <vector>

#include "storage/result_store.h"

namespace benchd::storage {

// A result's labels make two sets, each of which many results share. Its setup is what ran and how
// that ended; its occasion is its suite and tags. These give the set's id, storing it if it is new.
std::uint32_t store_setup(Connection& connection, const v1::Result& result);
std::uint32_t store_occasion(Connection& connection, const v1::Result& result);
std::uint32_t store_params(Connection& connection, const v1::Result& result);

// The sorted ids of the sets that meet a filter. Nothing if it asks nothing of them.
using SetIds = std::optional<std::vector<std::uint32_t>>;
SetIds find_setups(Connection& connection, const v1::ResultFilter& filter,
                   const Spellings& spellings);
SetIds find_occasions(Connection& connection, const v1::ResultFilter& filter);

// Notes that a block of the outline names the set. Blocks come in order.
void mark_set_used(Connection& connection, std::uint32_t id, std::int64_t block);
// The last block that names any of them, if that is known and quick to find.
std::optional<std::int64_t> last_block_of(Connection& connection, const SetIds& ids);

// Whether a filter's device is an id or its prefix, which is no label.
bool is_device_id(const std::string& device);

}  // namespace benchd::storage
