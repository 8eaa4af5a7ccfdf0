#include "common/version.h"

namespace benchd {

std::string_view version() { return BENCHD_VERSION; }

}  // namespace benchd
