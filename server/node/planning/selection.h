#pragma once

#include <string>
#include <vector>

#include "server/node/devices/catalog.h"
#include "server/node/planning/platform_choice.h"

namespace benchd::server {

// A device, back end and variant together. What is empty stands for all of its kind.
struct Combination {
  const NodeDevice* device = nullptr;
  std::string backend;
  std::string variant;
};

// `name` is a device's name, "gpu", "all" or the start of an id.
bool device_matches(const v1::Device& device, const std::string& name);
// Throws if there are none.
std::vector<const NodeDevice*> matching_devices(const Catalog& catalog, const std::string& name);

// Decides which devices, back ends and variants a submission means. Whatever cannot be done is an
// error where the submitter named it, and a note where "all" covered it.
class Selection {
 public:
  // Throws at a name that the node does not know. Any `covered` devices stand in for the spec's,
  // as if "all" had brought them in.
  Selection(const Catalog& catalog, const v1::JobSpec& spec,
            std::vector<const NodeDevice*> covered = {});

  [[nodiscard]] const v1::Workload& workload() const { return workload_; }
  [[nodiscard]] const std::vector<const NodeDevice*>& devices() const { return devices_; }
  // Grouped by back end and platform.
  std::vector<Route> routes_on(const NodeDevice& device);

  // Throws, unless "all" covers it or `excused` is set.
  void leave_out(const Combination& what, const std::string& reason, bool excused = false);
  // Throws if nothing is left to run, or nothing of something that was named.
  void check_remainder(const std::vector<Combination>& kept) const;
  [[nodiscard]] std::vector<std::string> notes() const;

 private:
  // The names given for one of the three, without "all".
  struct Choice {
    std::vector<std::string> named;
    bool all = false;
  };
  struct Omission {
    Combination what;
    std::string reason;
  };

  void choose_devices(const v1::JobSpec& spec);
  void choose_variants(Combination where, const std::vector<Route>& offered,
                       std::vector<Route>& chosen);
  [[nodiscard]] const NodeDevice& default_device() const;
  [[nodiscard]] std::string default_backend(const NodeDevice& device) const;
  [[nodiscard]] std::string backend_to_name(const NodeDevice& device) const;
  [[nodiscard]] bool can_run(const NodeDevice& device, const std::string& backend) const;
  [[nodiscard]] std::vector<std::string> wanted_variants(const std::vector<Route>& offered) const;
  [[nodiscard]] std::string why_no_routes(const NodeDevice& device,
                                          const std::string& backend) const;
  void tell_of_substitute(const NodeDevice& device, const std::string& chosen);

  const Catalog& catalog_;
  const v1::Workload& workload_;
  PlatformChoice platforms_;
  Choice backends_;
  Choice variants_;
  // The back ends among which a default is looked for.
  std::vector<std::string> candidates_;
  std::vector<const NodeDevice*> devices_;
  // Those that no "all" or "gpu" brought in.
  std::vector<const NodeDevice*> named_devices_;
  std::vector<Omission> omissions_;
};

}  // namespace benchd::server
