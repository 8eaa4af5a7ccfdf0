#pragma once

#include "common/import/import_file.h"

// Each reader throws Error with the file, the line and the cause. What another program measured
// is given no ids and no keys: the daemon derives those.
namespace benchd::client {

// Tells the format from the contents.
void read_results(ImportFile& file, const ResultSink& sink);

// Reads to the end, or to a document of Google Benchmark. Returns whether there was a table.
bool read_mixbench_output(ImportFile& file, const ResultSink& sink);

}  // namespace benchd::client
