#include "server/fleet/fleet.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "common/error.h"
#include "common/text/words.h"
#include "server/fleet/node_link.h"
#include "server/node/devices/catalog.h"

namespace benchd::server {
namespace {

constexpr std::size_t max_node_labels = 64;
constexpr std::size_t max_node_label_bytes = 128;

const Member& find_member(const std::vector<Member>& members, const std::string& name) {
  const bool is_a_name = std::ranges::count(members, name, &Member::name) > 0;
  std::vector<const Member*> found;
  std::vector<std::string> known;
  for (const Member& member : members) {
    if (is_a_name ? member.name == name : !name.empty() && boost::istarts_with(member.id, name)) {
      found.push_back(&member);
    }
    known.push_back(member.name);
  }
  if (found.empty()) {
    fail(ErrorKind::not_found, "unknown node '{:.80}'; {}", name, suggest(name, known));
  }
  if (found.size() > 1) {
    fail(ErrorKind::invalid_input, "'{}' could be several nodes, such as {} and {}; give an id",
         name, found[0]->id, found[1]->id);
  }
  return *found.front();
}

template <typename Labels>
std::set<std::string> spelled_labels(const Labels& labels) {
  std::set<std::string> spelled;
  for (const auto& [name, value] : labels) {
    spelled.insert(fmt::format("{}={}", name, value));
  }
  return spelled;
}

void keep_labelled(std::vector<Member>& members, const NodeLabels& labels,
                   const storage::FleetStore& store) {
  const std::set<std::string> wanted = spelled_labels(labels);
  std::set<std::string> in_use;
  std::erase_if(members, [&](const Member& member) {
    const std::set<std::string> held = spelled_labels(store.labels(member.id));
    in_use.insert(held.begin(), held.end());
    return !std::ranges::includes(held, wanted);
  });
  if (members.empty()) {
    fail(ErrorKind::not_found, "no node matches {:.200}; {}",
         fmt::to_string(fmt::join(wanted, " and ")),
         in_use.empty() ? "'benchctl nodes label NODE KEY=VALUE' sets a label"
                        : fmt::format("they have: {}", fmt::join(in_use, ", ")));
  }
}

}  // namespace

std::vector<Member> settled(std::vector<Member> members) {
  const NodeLink::Deadline deadline = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  for (const Member& member : members) {
    if (member.link) {
      member.link->await_first_contact(deadline);
    }
  }
  return members;
}

Fleet::Fleet(storage::Storage& storage, const v1::Node& self) : storage_(storage), self_(self) {
  for (const storage::StoredNode& stored : storage_.fleet.nodes()) {
    links_[stored.node.id()] = std::make_shared<NodeLink>(storage_, stored);
  }
}

void Fleet::stop() {
  const std::scoped_lock lock(change_mutex_);
  stopped_ = true;
  for (const Member& member : members()) {
    if (member.link) {
      member.link->close();
    }
  }
}

void Fleet::note_own_devices(const Catalog& catalog) {
  std::vector<v1::Device> devices(catalog.devices().size());
  std::ranges::transform(catalog.devices(), devices.begin(), &NodeDevice::device);
  try {
    storage_.fleet.note_name(self_.id(), self_.name());
    storage_.fleet.note_devices(self_.id(), devices);
  } catch (const Error& error) {
    // A full disk must not cost the daemon its devices.
    spdlog::error("{}", error.what());
  }
}

std::vector<Member> Fleet::members() const {
  std::vector<Member> members{{.id = self_.id(), .name = self_.name()}};
  const std::scoped_lock lock(links_mutex_);
  for (const auto& [id, link] : links_) {
    members.push_back({.id = id, .name = link->name(), .link = link});
  }
  std::ranges::stable_sort(members.begin() + 1, members.end(), {}, &Member::name);
  return members;
}

Member Fleet::find(const std::string& name) const { return find_member(members(), name); }

std::vector<Member> Fleet::select(const NodeNames& names, const NodeLabels& labels) const {
  if (names.empty() && labels.empty()) {
    return {{.id = self_.id(), .name = self_.name()}};
  }
  std::vector<Member> chosen = members();
  std::set<std::string> named;
  bool all = names.empty();
  for (const std::string& name : names) {
    if (name == "all") {
      all = true;
    } else {
      named.insert(find_member(chosen, name).id);
    }
  }
  for (Member& member : chosen) {
    member.named = named.contains(member.id);
  }
  std::erase_if(chosen, [&](const Member& member) { return !all && !member.named; });
  if (!labels.empty()) {
    keep_labelled(chosen, labels, storage_.fleet);
  }
  return chosen;
}

std::shared_ptr<NodeLink> Fleet::link(const std::string& node_id) const {
  const std::scoped_lock lock(links_mutex_);
  const auto found = links_.find(node_id);
  return found == links_.end() ? nullptr : found->second;
}

Member Fleet::add(const storage::StoredNode& stored, const std::vector<std::string>& replaced) {
  const v1::FleetNode& node = stored.node;
  const std::scoped_lock lock(change_mutex_);
  if (stopped_) {
    fail(ErrorKind::unavailable, "the daemon is stopping");
  }
  storage::FleetStore::Labels labels = storage_.fleet.labels(node.id());
  for (const std::string& old_id : replaced) {
    spdlog::info("node {:.8} is replaced by {:.8}", old_id, node.id());
    labels.merge(storage_.fleet.labels(old_id));
    forget(old_id, "its node was reinstalled");
  }
  disconnect(node.id());
  storage_.fleet.save(stored);
  storage_.fleet.set_labels(node.id(), labels);
  const auto added = std::make_shared<NodeLink>(storage_, stored);
  const std::scoped_lock links_lock(links_mutex_);
  links_[node.id()] = added;
  return {.id = node.id(), .name = node.name(), .link = added};
}

Member Fleet::find_removable(const std::string& name) const {
  std::vector<Member> all = members();
  for (const v1::FleetNode& node : storage_.fleet.pushed_nodes()) {
    all.push_back({.id = node.id(), .name = node.name()});
  }
  const Member& member = find_member(all, name);
  if (member.id == self_.id()) {
    fail(ErrorKind::invalid_input, "{} is the hub itself, which cannot be removed", member.name);
  }
  return member;
}

void Fleet::remove(const Member& member) {
  const std::scoped_lock lock(change_mutex_);
  retire(member.id);
  forget(member.id, "its node was removed from the hub, and may have gone on with it");
}

void Fleet::label(const Member& member, const NodeLabels& labels, const NodeNames& removed) {
  check_labels(labels);
  const std::scoped_lock lock(change_mutex_);
  storage::FleetStore::Labels kept = storage_.fleet.labels(member.id);
  for (const std::string& name : removed) {
    if (kept.erase(name) == 0) {
      fail(ErrorKind::not_found, "{} has no label '{:.80}'", member.name, name);
    }
  }
  for (const auto& [name, value] : labels) {
    kept[name] = value;
  }
  if (kept.size() > max_node_labels) {
    fail(ErrorKind::over_limit, "a node can have at most {} labels", max_node_labels);
  }
  storage_.fleet.set_labels(member.id, kept);
}

void Fleet::check_labels(const NodeLabels& labels) {
  for (const auto& [name, value] : labels) {
    if (name.size() > max_node_label_bytes || value.size() > max_node_label_bytes) {
      fail(ErrorKind::over_limit, "a label's key and value are each at most {} bytes long",
           max_node_label_bytes);
    }
    if (name.empty() || name.find_first_of("=, ") != std::string::npos) {
      fail(ErrorKind::invalid_input,
           "'{}' cannot be a label's key, which is one word without '=' or ','", name);
    }
  }
}

void Fleet::disconnect(const std::string& node_id) const {
  if (const auto old = link(node_id)) {
    old->close();
  }
}

// A result that was still being copied would bring it back.
void Fleet::retire(const std::string& node_id) const {
  disconnect(node_id);
  storage_.fleet.retire(node_id);
}

void Fleet::forget(const std::string& node_id, const std::string& fate_of_jobs) {
  disconnect(node_id);
  storage_.copies.give_up_jobs(storage_.copies.open_jobs(node_id), fate_of_jobs);
  storage_.fleet.remove(node_id);
  const std::scoped_lock lock(links_mutex_);
  links_.erase(node_id);
}

}  // namespace benchd::server
