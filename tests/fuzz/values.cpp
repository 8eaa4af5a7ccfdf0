// Whatever is typed as one word: numbers, sizes, durations, dates, addresses and invites.

#include <google/protobuf/util/time_util.h>

#include <cmath>

#include "benchd/v1/workload.pb.h"
#include "common/moment.h"
#include "common/parameters.h"
#include "common/remote/address.h"
#include "common/remote/invite.h"
#include "common/units.h"
#include "tests/fuzz/target.h"

namespace benchd::fuzz {
namespace {

void try_quantity(std::string_view text) {
  require(std::isfinite(parse_number(text).value_or(0)));
  require(std::isfinite(parse_bytes(text).value_or(0)));
  require(std::isfinite(parse_seconds(text).value_or(0)));
}

void try_moment(const std::string& text) {
  using google::protobuf::util::TimeUtil;
  if (const auto moment =
          read_moment(text, TimeUtil::SecondsToTimestamp(1'800'000'000), TimeZone::utc)) {
    require(read_rfc3339(TimeUtil::ToString(*moment)) == moment);
  }
}

void try_parameter(std::string_view text) {
  v1::Parameter parameter;
  parameter.set_name("p");
  parameter.add_choices("auto");
  parameter.set_type(static_cast<v1::ParameterType>(text.front() & 7));
  std::string spelled;
  may_refuse([&] { spelled = canonical_value(parameter, text.substr(1)); });
  require(spelled.empty() || canonical_value(parameter, spelled) == spelled);
}

void try_address(std::string_view text) {
  if (const auto address = remote::split_address(text)) {
    require(remote::is_loopback(address->text()) == remote::is_loopback(text));
  }
}

void try_invite(std::string_view text) {
  may_refuse([&] {
    const v1::Invite invite = remote::decode_invite(text);
    require(remote::decode_invite(remote::encode_invite(invite)).secret() == invite.secret());
  });
}

}  // namespace

// The first byte chooses the parser.
void try_input(std::string_view input) {
  if (input.size() < 2) {
    return;
  }
  const std::string_view text = input.substr(1);
  switch (input.front()) {
    case 'm':
      try_moment(std::string(text));
      break;
    case 'p':
      try_parameter(text);
      break;
    case 'a':
      try_address(text);
      break;
    case 'i':
      try_invite(text);
      break;
    default:
      try_quantity(text);
  }
}

}  // namespace benchd::fuzz
