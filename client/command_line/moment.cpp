#include "client/command_line/moment.h"

#include "common/error.h"
#include "common/moment.h"

namespace benchd::client {

google::protobuf::Timestamp parse_moment(const std::string& flag, const std::string& text,
                                         const google::protobuf::Timestamp& now) {
  const auto moment = read_moment(text, now, TimeZone::local);
  if (!moment) {
    fail(ErrorKind::invalid_input, "--{} cannot be '{:.80}'; it takes {}", flag, text,
         moment_forms);
  }
  return *moment;
}

}  // namespace benchd::client
