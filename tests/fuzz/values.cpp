// Whatever is typed as one word: numbers, sizes, durations, dates, addresses and invites. Also the
// kernel's small files.

#include <google/protobuf/util/time_util.h>

#include <array>
#include <cmath>

#include "benchd/v1/workload.pb.h"
#include "common/model/parameters.h"
#include "common/os/cgroup.h"
#include "common/remote/address.h"
#include "common/remote/invite.h"
#include "common/text/moment.h"
#include "common/text/units.h"
#include "kernels/harness/sensors/cpu_usage.h"
#include "kernels/harness/sensors/pcie.h"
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

// The text fills these files in turn, each up to a "|".
void try_system_files(std::string_view text) {
  for (const char* name :
       {"proc/stat", "proc/7/stat", "sys/devices/system/cpu/cpu0/topology/thread_siblings_list",
        "proc/self/cgroup", "sys/fs/cgroup/memory.max", "gpu/current_link_speed",
        "gpu/current_link_width", "gpu/max_link_speed", "gpu/max_link_width"}) {
    const std::string_view part = text.substr(0, text.find('|'));
    scratch_file(name, part);
    text.remove_prefix(std::min(text.size(), part.size() + 1));
  }
  const std::filesystem::path& root = scratch_folder();
  double now_s = 0;
  sensors::CpuUsage usage({.sys = root / "sys", .proc = root / "proc"},
                          {[&] { return ++now_s; }, [] { return 0.0; }, [](double) {}});
  usage.begin(std::array{0U});
  usage.end();
  allowed_memory_bytes(root);
  cpu_quota(root);
  if (const auto link = sensors::read_pcie_link(root / "gpu")) {
    require(link->possible.generation >= 1 && link->possible.width >= 1);
  }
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
    case 's':
      try_system_files(text);
      break;
    default:
      try_quantity(text);
  }
}

}  // namespace benchd::fuzz
