#pragma once

#include "common/import/import_file.h"

namespace benchd {

// Whether one of its documents comes next.
bool at_google_benchmark(ImportFile& file);

// Reads one document, and gives a result for each benchmark, without ids or keys. Throws Error with
// the file, the line and the cause.
void read_google_benchmark(ImportFile& file, const ResultSink& sink);
// The same, with each repetition's finite metrics and counters as a point of the result's trace.
void trace_google_benchmark(ImportFile& file, const ResultSink& sink);

}  // namespace benchd
