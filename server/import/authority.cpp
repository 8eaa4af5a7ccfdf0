#include "server/import/authority.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "common/error.h"

namespace benchd::server {
namespace {

constexpr std::size_t most_remembered_claims = 1000;

// Only * is special.
bool node_pattern_matches(const std::string& pattern, const std::string& name) {
  std::string escaped;
  for (const char letter : pattern) {
    escaped += letter == '*' ? std::string("*") : std::string{'\\', letter};
  }
  return name.find('\0') == std::string::npos && ::fnmatch(escaped.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

void ImportAuthority::vouch_for(v1::Result& result) {
  if (caller_.is_admin()) {
    return;
  }
  auto claims = std::tuple(result.node(), result.node_id(), result.device().id(), result.job_id());
  if (!allowed_.contains(claims)) {
    check_claims(result);
    if (allowed_.size() >= most_remembered_claims) {
      allowed_.clear();
    }
    allowed_.insert(std::move(claims));
  }
  result.set_pushed_by(caller_.name);
}

void ImportAuthority::check_claims(const v1::Result& result) const {
  if (!may_name(result.node())) {
    fail(ErrorKind::denied,
         "this result speaks for the node '{}', which takes an admin or a token made for that "
         "node{}",
         result.node(),
         caller_.nodes.empty() ? ""
                               : fmt::format("; yours is for {}", fmt::join(caller_.nodes, ", ")));
  }
  std::vector<std::string> device_holders = store_.nodes_with_device(result.device().id());
  for (const v1::FleetNode& node : fleet_.nodes()) {
    if (std::ranges::count(node.devices(), result.device().id(), &v1::Device::id) != 0) {
      device_holders.push_back(node.id());
    }
  }
  const auto refuse_others = [&](std::string_view field, const std::vector<std::string>& holders) {
    if (std::ranges::any_of(holders, [&](const std::string& id) { return is_another_node(id); })) {
      fail(ErrorKind::denied, "its {} belongs to a node that your token is not for", field);
    }
  };
  refuse_others("node_id", {result.node_id()});
  refuse_others("device.id", device_holders);
  refuse_others("job_id", store_.nodes_with_job(result.job_id()));
}

bool ImportAuthority::may_name(const std::string& node_name) const {
  return std::ranges::any_of(caller_.nodes, [&](const std::string& pattern) {
    return node_pattern_matches(pattern, node_name);
  });
}

// A node that is listed goes by its present name; any other by whichever it has had.
bool ImportAuthority::is_another_node(const std::string& node_id) const {
  const auto listed = std::ranges::find(fleet_.nodes(), node_id, &v1::FleetNode::id);
  const std::vector<std::string> names =
      listed == fleet_.nodes().end() ? store_.names_of_node(node_id) : std::vector{listed->name()};
  return !names.empty() &&
         std::ranges::none_of(names, [&](const std::string& name) { return may_name(name); });
}

}  // namespace benchd::server
