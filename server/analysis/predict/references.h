#pragma once

#include <deque>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "server/analysis/predict/model.h"

namespace benchd::server::predict {

// Throws Error unless a file may say this. It puts the main memory last.
v1::DeviceReference checked_reference(v1::DeviceReference reference);

// Every .json file of the folder. A faulty one is left out, with a note.
std::vector<v1::DeviceReference> read_references(const std::filesystem::path& folder,
                                                 std::vector<std::string>& notes);

// All the models that can be predicted for.
class Knowledge {
 public:
  // Where several are of one model, the later ones fill the gaps of the earlier.
  explicit Knowledge(std::vector<v1::DeviceReference> parts);

  [[nodiscard]] std::span<const v1::DeviceReference> parts() const { return parts_; }
  [[nodiscard]] std::span<const Profile* const> profiles() const { return profiles_; }
  // Null if there is none.
  [[nodiscard]] const Profile* find(const std::string& model) const;
  // Those whose names hold one of these texts, or all for none. Throws Error if a text fits none.
  [[nodiscard]] std::vector<const Profile*> matching(std::span<const std::string> texts) const;
  // What would be known of this part's model without the lab's own results: its references; or
  // else the part itself.
  [[nodiscard]] v1::DeviceReference stand_in_for(const v1::DeviceReference& part) const;

 private:
  [[nodiscard]] v1::DeviceReference with_borrowed_figures(v1::DeviceReference figures) const;

  std::vector<v1::DeviceReference> parts_;
  std::deque<Profile> storage_;
  std::vector<const Profile*> profiles_;
};

// The one name that is this text, or else holds it, in either case. Throws Error otherwise.
std::string only_match(const std::string& text, const std::vector<std::string>& names);

}  // namespace benchd::server::predict
