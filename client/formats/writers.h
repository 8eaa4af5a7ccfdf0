#pragma once

#include <cstdint>
#include <string>

#include "benchd/v1/result.pb.h"
#include "client/output/catalogue.h"
#include "client/output/console.h"
#include "client/output/listing.h"

// Each writer holds one page of results at a time.
namespace benchd::client {

void write_json_lines(Listing<v1::Result>& results, Console& console);
void write_markdown(Listing<v1::Result>& results, const Catalogue& catalogue, Console& console);
// Returns how many were left out for having no time.
std::uint64_t write_google_benchmark(Listing<v1::Result>& results, const Catalogue& catalogue,
                                     Console& console);

}  // namespace benchd::client
