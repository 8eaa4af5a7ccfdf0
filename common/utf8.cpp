#include "common/utf8.h"

#include <boost/nowide/utf/convert.hpp>

namespace benchd {

std::string valid_utf8(std::string_view bytes) {
  return boost::nowide::utf::convert_string<char>(bytes.data(), bytes.data() + bytes.size());
}

}  // namespace benchd
