// The worker that runs a lab's own benchmarks, as docs/workloads/own-benchmarks.md describes.

#include "kernels/workers/command/serving.h"

int main(int argc, char** argv) { return benchd::command::serve(argc, argv); }
