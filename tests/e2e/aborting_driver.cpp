// An OpenCL driver that aborts whichever process loads it.

#include <cstdlib>

namespace {

[[gnu::constructor]] void abort_on_loading() { std::abort(); }

}  // namespace
